#include "backends/command/case_directory.h"

#include <sys/stat.h>

#include <algorithm>

#include "process/user.h"

namespace winnow::command {
namespace {

namespace fs = std::filesystem;

std::optional<FileStamp> StampAt(const Path& path) {
  struct stat file;
  return lstat(path.c_str(), &file) == 0 ? std::optional(StampOf(file)) : std::nullopt;
}

Status CopyIn(const Path& original, const Path& copy, bool executable) {
  // A date long past, so that a write shows in the stamp however coarse the file system's clock.
  constexpr timespec kDated[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = 1'000'000'000}};
  std::error_code error;
  fs::copy_file(original, copy, error);
  if (error)
    return Broken("cannot copy {} to {}: {}", original.string(), copy.string(), error.message());
  if (chmod(copy.c_str(), executable ? 0700 : 0600) != 0 ||
      utimensat(AT_FDCWD, copy.c_str(), kDated, 0) != 0) {
    return ErrnoError("set up " + copy.string());
  }
  return OkStatus();
}

}  // namespace

bool RemoveTree(const Path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return true;
  const auto unlock = [](const Path& folder) {
    std::error_code ignored;
    if (fs::is_directory(fs::symlink_status(folder, ignored))) chmod(folder.c_str(), 0700);
  };
  if (fs::is_symlink(path, error)) return false;
  unlock(path);
  for (fs::recursive_directory_iterator entry(path, error), end; entry != end;
       entry.increment(error)) {
    unlock(entry->path());
  }
  fs::remove_all(path, error);
  return !error;
}

StatusOr<std::unique_ptr<CaseDirectory>> CaseDirectory::Make(const Path& path) {
  RETURN_IF_ERROR(MakeLentDirectory(path));
  return std::make_unique<CaseDirectory>(path, StampAt(path).value_or(FileStamp()));
}

Status CaseDirectory::Stock(const pb::Job& job, const Path& originals) {
  const AsCandidate as_candidate;
  for (const pb::File& file : job.files()) {
    const Path name = file.name();
    if (stocked_.contains(name)) continue;
    Path part;
    for (const Path& step : name) {
      part /= step;
      if (stocked_.contains(part)) continue;
      const Path copy = path_ / part;
      if (part == name) {
        RETURN_IF_ERROR(CopyIn(originals / name, copy, file.executable()));
      } else if (mkdir(copy.c_str(), 0700) != 0) {
        return ErrnoError("make the directory " + copy.string());
      }
      stocked_[part] = StampAt(copy).value_or(FileStamp());
    }
  }
  return OkStatus();
}

std::optional<std::vector<Path>> CaseDirectory::Leavings() const {
  const AsCandidate as_candidate;
  std::vector<Path> leavings;
  if (!IsItself() || !Survey({}, leavings, nullptr)) return std::nullopt;
  return leavings;
}

bool CaseDirectory::Clean() {
  const AsCandidate as_candidate;
  std::vector<Path> leavings;
  std::map<Path, FileStamp> intact;
  if (!IsItself() || !Survey({}, leavings, &intact)) return false;
  stocked_ = std::move(intact);
  return std::ranges::all_of(leavings, [&](const Path& name) { return RemoveTree(path_ / name); });
}

bool CaseDirectory::IsItself() const { return StampAt(path_) == stamp_; }

bool CaseDirectory::Survey(const Path& folder, std::vector<Path>& leavings,
                           std::map<Path, FileStamp>* intact) const {
  std::error_code error;
  for (fs::directory_iterator entry(path_ / folder, error), end; entry != end;
       entry.increment(error)) {
    const Path name = folder / entry->path().filename();
    const auto stocked = stocked_.find(name);
    if (stocked == stocked_.end() || StampAt(entry->path()) != stocked->second) {
      leavings.push_back(name);
      continue;
    }
    if (intact != nullptr) intact->insert(*stocked);
    if (entry->is_directory(error) && !Survey(name, leavings, intact)) return false;
  }
  return !error;
}

void CaseDirectories::GiveBack::operator()(CaseDirectory* directory) const {
  std::unique_ptr<CaseDirectory> owned(directory);
  if (!owned->Clean()) {
    RemoveTree(owned->path());
    return;
  }
  const std::lock_guard lock(to->mutex_);
  to->idle_.push_back(std::move(owned));
}

StatusOr<CaseDirectories::Handle> CaseDirectories::Take() {
  std::unique_ptr<CaseDirectory> directory;
  uint64_t number = 0;
  if (const std::lock_guard lock(mutex_); idle_.empty()) {
    number = ++made_;
  } else {
    directory = std::move(idle_.back());
    idle_.pop_back();
  }
  if (directory == nullptr) {
    ASSIGN_OR_RETURN(directory, CaseDirectory::Make(workspace_.scratch / std::to_string(number)));
  }
  RETURN_IF_ERROR(directory->Stock(job_, workspace_.files));
  return Handle(directory.release(), {this});
}

}  // namespace winnow::command
