#include "coordinator/backup.h"

#include <absl/cleanup/cleanup.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <sstream>
#include <vector>

#include "coordinator/store.h"
#include "core/digest.h"
#include "os/random.h"

namespace winnow {
namespace {

namespace fs = std::filesystem;

constexpr char kList[] = "contents";
constexpr std::string_view kHeading = "winnow-backup-";
constexpr int kVersion = 1;
constexpr uint64_t kMaxListBytes = uint64_t{1} << 30;
// Ids are skipped at one a second since the backup, and this many for a burst.
constexpr uint64_t kIdsSkipped = 1000;
constexpr const char* kParts[] = {"db", "blobs", "access"};

// Returns the digest of what it copied.
StatusOr<std::string> Copy(const Path& from, const Path& to, BackupFacts& facts) {
  RETURN_IF_ERROR(MakePrivateDirectory(to.parent_path()));
  ASSIGN_OR_RETURN(AtomicFile copy, AtomicFile::Create(to));
  Digest digest;
  RETURN_IF_ERROR(ReadPieces(from, [&](std::string_view piece) {
    digest.Append(piece);
    facts.bytes += piece.size();
    return copy.Write(piece);
  }));
  RETURN_IF_ERROR(copy.Commit(AtomicFile::Sync::kYes));
  ++facts.files;
  return digest.Hex();
}

void RemoveParts(const Path& directory) {
  std::error_code ignored;
  for (const char* part : kParts) fs::remove_all(directory / part, ignored);
}

Status Damaged(const Path& backup, const std::string& how) {
  return absl::DataLossError(
      fmt::format("the backup in {} is damaged: {}; use another", backup.string(), how));
}

// The list's last line is the digest of the others.
StatusOr<std::string> ReadList(const Path& backup) {
  StatusOr<std::string> list = ReadFile(backup / kList, kMaxListBytes);
  if (absl::IsNotFound(list.status()) || (list.ok() && !list->starts_with(kHeading))) {
    return BadInput("{} is not a whole backup; name a directory that `winnow backup` wrote",
                    backup.string());
  }
  RETURN_IF_ERROR(list.status());
  int version = 0;
  std::from_chars(list->data() + kHeading.size(), list->data() + list->size(), version);
  if (version > kVersion) {
    return BadInput(
        "{} is a backup of version {}, and this winnow reads version {}; upgrade winnow",
        backup.string(), version, kVersion);
  }
  const size_t last = list->rfind('\n', list->size() - 2) + 1;
  if (list->substr(last) != Digest().Add(list->substr(0, last)).Hex() + "\n") {
    return Damaged(backup, fmt::format("{} has changed", kList));
  }
  return list->substr(0, last);
}

Status StartEpoch(const Path& directory, int64_t unix_ms, Restored& restored) {
  ASSIGN_OR_RETURN(const auto database, OpenRocksDatabase(directory));
  Store store(*database);
  RETURN_IF_ERROR(store.CheckFormat());
  uint64_t last = store.LastJobId();
  for (const pb::JobStatus& status : store.JobStatuses()) {
    last = std::max(last, status.record().id());
    ++restored.jobs;
    if (status.record().state() == pb::JobRecord::RUNNING) ++restored.running;
  }
  last += kIdsSkipped + std::max<int64_t>(unix_ms - restored.backup.taken_unix_ms, 0) / 1000;
  store.PutLastJobId(last);
  restored.next_job = last + 1;
  store.PutEpoch(1 + RandomId() % ((1 << Store::kEpochBits) - 1));
  return store.Commit();
}

}  // namespace

Status CheckVacant(const Path& path) {
  std::error_code error;
  if (!exists(path, error) || (is_directory(path, error) && is_empty(path, error))) {
    return OkStatus();
  }
  return BadInput("{} is in the way; name a new or empty directory", path.string());
}

StatusOr<BackupFacts> WriteBackup(const Path& store, const Path& backup, int64_t unix_ms) {
  RETURN_IF_ERROR(CheckVacant(backup));
  RETURN_IF_ERROR(MakePrivateDirectory(backup));
  absl::Cleanup undo = [&] { RemoveParts(backup); };
  BackupFacts facts{.taken_unix_ms = unix_ms};
  std::string list = fmt::format("{}{} {}\n", kHeading, kVersion, unix_ms);
  for (const std::string_view part : kParts) {
    const Path from = store / (part == "db" ? kSnapshotDirectory : part);
    std::error_code error;
    std::vector<Path> files;
    for (const auto& file : fs::recursive_directory_iterator(from, error)) {
      if (file.is_regular_file(error) && file.path().extension() != ".part") files.push_back(file);
    }
    const bool optional = part == "access" && error == std::errc::no_such_file_or_directory;
    if (error && files.empty() && !optional) {
      return Broken("cannot read {}: {}", from.string(), error.message());
    }
    for (const Path& file : files) {
      const Path name = part / file.lexically_relative(from);
      ASSIGN_OR_RETURN(const std::string digest, Copy(file, backup / name, facts));
      if (part == "blobs" && file.filename() != digest) {
        return absl::DataLossError(fmt::format(
            "{} is damaged; delete it, and the next job that needs it sends it", file.string()));
      }
      list += fmt::format("{} {}\n", digest, name.string());
    }
  }
  ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(backup / kList));
  RETURN_IF_ERROR(file.Write(list + Digest().Add(list).Hex() + "\n"));
  RETURN_IF_ERROR(file.Commit(AtomicFile::Sync::kYes));
  std::move(undo).Cancel();
  return facts;
}

StatusOr<Restored> Restore(const Path& backup, const Path& store, int64_t unix_ms) {
  ASSIGN_OR_RETURN(const std::string text, ReadList(backup));
  std::error_code error;
  for (const char* part : kParts) {
    if (!exists(store / part, error)) continue;
    return BadInput("{} already holds a store; move it away, or give --store a new directory",
                    store.string());
  }
  const Path staging = store / "restoring";
  fs::remove_all(staging, error);
  const absl::Cleanup clear = [&] { fs::remove_all(staging, error); };

  Restored restored;
  std::istringstream list(text);
  std::string heading;
  list >> heading >> restored.backup.taken_unix_ms;
  for (std::string digest, name; list >> digest && std::getline(list >> std::ws, name);) {
    if (Path(name).is_absolute() || std::ranges::count(Path(name), "..") > 0) {
      return Damaged(backup, name + " is outside it");
    }
    const auto copied = Copy(backup / name, staging / name, restored.backup);
    if (absl::IsNotFound(copied.status())) return Damaged(backup, name + " is missing");
    RETURN_IF_ERROR(copied.status());
    if (*copied != digest) return Damaged(backup, name + " has changed");
  }
  RETURN_IF_ERROR(StartEpoch(staging / "db", unix_ms, restored));
  for (const char* part : kParts | std::views::reverse) {
    if (exists(staging / part, error) && rename((staging / part).c_str(), (store / part).c_str())) {
      return ErrnoError("move the restored files into " + store.string());
    }
  }
  ASSIGN_OR_RETURN(const Fd directory, OpenFile(store, O_RDONLY | O_DIRECTORY));
  if (fsync(directory.get()) != 0) return ErrnoError("sync " + store.string());
  return restored;
}

}  // namespace winnow
