#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "toolchain/object_store.h"

namespace winnow {

inline constexpr uint64_t kDefaultToolCacheBytes = uint64_t{50} << 30;

// The tool directories of one worker. Thread-safe; it outlives what it lends.
//
// A directory exists while some job uses it, as hard links into an ObjectStore. So it is quick to
// make again, shares its unchanged files with last week's, and nothing that a job left in it lasts.
class ToolCache {
 public:
  // Touches no file until a job brings a tool directory.
  ToolCache(Path directory, uint64_t most_bytes)
      : directory_(std::move(directory)), most_bytes_(most_bytes) {}

  // The directory stays for as long as a copy of the pointer does.
  StatusOr<std::shared_ptr<const Path>> Lend(const std::string& fingerprint,
                                             const ToolRequest& request);

  // Of a directory or a file on this machine. It reads the contents only if a name, a size or a
  // date has changed since the last call.
  StatusOr<std::string> Fingerprint(const Path& path, const std::stop_token& stop);

 private:
  struct Tree {
    int users = 0;
    bool busy = true;  // It is being made or removed.
    pb::Manifest manifest;
  };
  struct Remembered {
    std::string stamps;
    std::string fingerprint;
  };

  Status Open();
  Status Make(const std::string& fingerprint, Tree& tree, const ToolRequest& request);
  Status Populate(const Path& root, const pb::Manifest& manifest, const ToolRequest& request);
  void Release(const std::string& fingerprint);
  Path RootOf(const std::string& fingerprint) const { return directory_ / "in-use" / fingerprint; }

  const Path directory_;
  const uint64_t most_bytes_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable_any changed_;
  std::unique_ptr<ObjectStore> objects_;  // Set once.
  std::map<std::string, Tree> trees_;     // By fingerprint.
  std::map<Path, Remembered> remembered_;
};

}  // namespace winnow
