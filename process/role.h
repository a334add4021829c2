// Helper processes are this same binary, executed again in a named role.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "process/channel.h"

namespace winnow {

struct Role {
  std::string_view name;
  // Talks to the Child that started it, and returns the exit status.
  int (*main)(Channel& parent);
};

// The first call in main() of any program that uses a Launcher or a Child. If this process is a
// helper, runs its role and returns the status to exit with.
std::optional<int> RunRole(int argc, char** argv, std::span<const Role> roles);

// The usual body of a role: answers each request until the parent is gone, and returns 0.
int Serve(Channel& parent, const std::function<std::string(std::string_view request)>& answer);

}  // namespace winnow
