// Executing this binary again.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <vector>

#include "core/status.h"
#include "os/file.h"
#include "process/environment.h"

namespace winnow {

// Starts this binary with `arguments` in a session of its own, so that it outlives this process
// and its terminal. It reads /dev/null, writes stdout and stderr to `output`, and finds `inherited`
// as descriptors 3, 4 and so on, which it should mark close-on-exec. The process is this one's
// child until this one exits.
StatusOr<pid_t> StartDetached(std::span<const std::string> arguments, int output,
                              std::span<const int> inherited = {});

// The rest is for this folder.

// As StartDetached, with the whole of argv and the environment given.
StatusOr<pid_t> Spawn(const Path& program, std::span<const std::string> argv,
                      const Environment& environment, int output, std::span<const int> inherited);

// What execve takes. It points into `strings`.
template <typename Strings>
std::vector<char*> NullTerminated(const Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Both ends are close-on-exec.
struct Pipe {
  static StatusOr<Pipe> Open();

  Fd read;
  Fd write;
};

}  // namespace winnow
