#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "backends/command/file_stamp.h"
#include "core/status.h"
#include "os/file.h"

namespace winnow::command {

// Where one case at a time runs, among copies of the job's files that are its own.
class CaseDirectory {
 public:
  static StatusOr<std::unique_ptr<CaseDirectory>> Make(const Path& path);

  CaseDirectory(Path path, FileStamp stamp) : path_(std::move(path)), stamp_(stamp) {}

  const Path& path() const { return path_; }

  // Copies in those of the job's files that are not there.
  Status Stock(const pb::Job& job, const Path& originals);

  // What the case made or changed, relative to path(). A new directory stands for all that it
  // holds. Nothing if the directory itself was replaced or cannot be read.
  std::optional<std::vector<Path>> Leavings() const;

  // Removes the leavings. If that fails, the directory is of no more use.
  bool Clean();

 private:
  bool Survey(const Path& folder, std::vector<Path>& leavings,
              std::map<Path, FileStamp>* intact) const;
  bool IsItself() const;

  const Path path_;
  const FileStamp stamp_;
  std::map<Path, FileStamp> stocked_;  // The job's files and their folders.
};

// Hands out directories that hold exactly the job's files. One that a case has finished with is
// put right and used again, which for most cases takes one listing and no write to the disk.
// Thread-safe; outlives what it hands out.
class CaseDirectories {
 public:
  struct GiveBack {
    void operator()(CaseDirectory* directory) const;

    CaseDirectories* to;
  };
  using Handle = std::unique_ptr<CaseDirectory, GiveBack>;

  CaseDirectories(const pb::Job& job, Workspace workspace)
      : job_(job), workspace_(std::move(workspace)) {}

  StatusOr<Handle> Take();

 private:
  const pb::Job& job_;
  const Workspace workspace_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<CaseDirectory>> idle_;  // Guarded by mutex_.
  uint64_t made_ = 0;                                 // Guarded by mutex_.
};

// Removes a file or a tree, even one that was made read-only, and follows no link.
bool RemoveTree(const Path& path);

}  // namespace winnow::command
