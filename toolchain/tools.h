#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"
#include "process/environment.h"
#include "process/exit.h"

namespace winnow {

// What stands for the tool directory in a job file.
inline constexpr std::string_view kToolchainPlaceholder = "{toolchain}";

// For the first command under a wrapper: a container runtime may have to pull its image.
inline constexpr Duration kWrapperTimeout = std::chrono::minutes(10);

// A job's toolchain as it is on this worker. For a job that names none, it changes nothing.
struct Tools {
  // With the job's variables set, and the directory's programs and libraries found first.
  Environment Over(Environment environment) const;
  std::vector<std::string> Wrapped(std::vector<std::string> command) const;

  // From the placeholder to the directory, and back.
  std::string Expand(std::string_view text) const;
  std::string Abstract(std::string_view text) const;
  // Whether `digest` covers this file, links followed.
  bool Holds(const Path& file) const;

  Path root;  // Without links. Empty if the job names no directory.
  Environment variables;
  std::vector<std::string> wrapper;
  // Of the directory's contents, the variables, the wrapper and the files that it names. It is the
  // same wherever the directory lies, and empty if the job has no toolchain.
  std::string digest;
  std::shared_ptr<const Path> loan;  // Keeps `root` in the worker's cache.
};

// What programs need of the worker's environment in order to be found and to load, and what keeps
// them off the GPUs that the worker was not given.
Environment BasicEnvironment(const Environment& own);

// What the system's loader said, if it could not start a program for want of a library, or of a
// version or a symbol in one. The line begins with the program.
std::optional<std::string> LoaderComplaint(const Exit& exit);

// The end of what it printed, short enough for a refusal.
std::string LastWords(const Exit& exit);

}  // namespace winnow
