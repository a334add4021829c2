#include "backends/rocmlir/build_directory.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "process/environment.h"
#include "process/launcher.h"

namespace winnow::rocmlir {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestBuild = 4;  // Folders below the root of a search.

Path Absolute(const Path& path) {
  std::error_code error;
  return weakly_canonical(absolute(path, error), error);
}

// This git checkout, or else Jenkins's workspace; or nothing.
Path SearchRoot(const Environment& environment) {
  for (Path folder = Absolute("."); folder != folder.parent_path(); folder = folder.parent_path()) {
    if (access((folder / ".git").c_str(), F_OK) == 0) return folder;
  }
  const auto workspace = environment.find("WORKSPACE");
  return workspace == environment.end() ? Path() : Path(workspace->second);
}

std::vector<std::string> BuildsBelow(const Path& root) {
  std::vector<std::string> builds;
  std::error_code error;
  fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied,
                                         error);
  for (; entry != fs::end(entry); entry.increment(error)) {
    if (!entry->is_directory(error)) continue;
    const bool hidden = entry->path().filename().native().starts_with('.');
    const bool found = !hidden && IsBuild(entry->path());
    if (found) builds.push_back(entry->path());
    if (found || hidden || entry.depth() + 1 == kDeepestBuild) entry.disable_recursion_pending();
  }
  std::ranges::sort(builds);
  return builds;
}

}  // namespace

bool IsBuild(const Path& folder) { return access((folder / kGenerator).c_str(), F_OK) == 0; }

StatusOr<Path> FindBuildDirectory(const Path& given) {
  if (!given.empty()) {
    if (IsBuild(given)) return Absolute(given);
    return Broken("{} has no {}; name rocMLIR's build directory", given.string(), kGenerator);
  }
  for (const Path folder : {".", "build"}) {
    if (IsBuild(folder)) return Absolute(folder);
  }
  Environment environment = OwnEnvironment();
  if (const auto program = FindProgram("rocmlir-gen", environment["PATH"])) {
    Path folder = Absolute(*program).parent_path().parent_path();
    if (IsBuild(folder)) return folder;
  }
  const std::vector<std::string> builds = BuildsBelow(SearchRoot(environment));
  if (builds.size() == 1) return Absolute(builds.front());
  constexpr const char* kRemedy = "name one with --mlir-build-dir, or build_dir in a job file";
  if (builds.empty()) return Broken("no rocMLIR build was found; {}", kRemedy);
  return Broken("there are several rocMLIR builds ({}); {}", fmt::join(builds, ", "), kRemedy);
}

}  // namespace winnow::rocmlir
