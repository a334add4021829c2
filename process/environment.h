#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"

namespace winnow {

using Environment = std::map<std::string, std::string>;

// Variables to set, or with no value to remove.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

Environment OwnEnvironment();
Environment Changed(Environment environment, const EnvironmentChanges& changes);

// As "NAME=value".
std::vector<std::string> Assignments(const Environment& environment);

// The executable file that a shell would run for `name`, given the value of PATH.
std::optional<Path> FindProgram(std::string_view name, std::string_view search_path);

}  // namespace winnow
