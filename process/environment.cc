#include "process/environment.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace winnow {
namespace {

bool IsProgram(const std::string& path) {
  struct stat file;
  return stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

Environment OwnEnvironment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != text.npos) environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

Environment Changed(Environment environment, const EnvironmentChanges& changes) {
  for (const auto& [name, value] : changes) {
    if (value) {
      environment[name] = *value;
    } else {
      environment.erase(name);
    }
  }
  return environment;
}

std::vector<std::string> Assignments(const Environment& environment) {
  std::vector<std::string> assignments;
  assignments.reserve(environment.size());
  for (const auto& [name, value] : environment) {
    assignments.emplace_back(name).append("=").append(value);
  }
  return assignments;
}

std::optional<Path> FindProgram(std::string_view name, std::string_view search_path) {
  if (name.find('/') != name.npos) {
    return IsProgram(std::string(name)) ? std::optional<Path>(name) : std::nullopt;
  }
  for (size_t start = 0; start <= search_path.size();) {
    const size_t end = std::min(search_path.find(':', start), search_path.size());
    std::string candidate(end == start ? "." : search_path.substr(start, end - start));
    if (IsProgram(candidate.append("/").append(name))) return candidate;
    start = end + 1;
  }
  return std::nullopt;
}

}  // namespace winnow
