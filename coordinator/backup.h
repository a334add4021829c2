// A backup is a directory with copies of a store's database, blobs and access files, and a list of
// them with their digests.
#pragma once

#include <cstdint>

#include "os/file.h"

namespace winnow {

// Where in a store's directory the coordinator leaves a snapshot of its database.
inline constexpr char kSnapshotDirectory[] = "snapshot";

struct BackupFacts {
  int64_t taken_unix_ms = 0;
  uint64_t files = 0;
  uint64_t bytes = 0;
};

struct Restored {
  BackupFacts backup;
  uint64_t jobs = 0;
  uint64_t running = 0;
  uint64_t next_job = 0;
};

// Fails as bad input unless there is nothing at `path` but at most an empty directory.
Status CheckVacant(const Path& path);

// Copies the store, with its snapshot for the database. The backup is whole once it has its list.
StatusOr<BackupFacts> WriteBackup(const Path& store, const Path& backup, int64_t unix_ms);

// Makes a store of a backup, checking each file. The store takes no result of a lease from before,
// and skips the job ids that may have been given out since the backup. The caller keeps
// coordinators out of `store`, which has a database only once it is whole.
StatusOr<Restored> Restore(const Path& backup, const Path& store, int64_t unix_ms);

}  // namespace winnow
