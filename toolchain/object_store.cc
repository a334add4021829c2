#include "toolchain/object_store.h"

#include <absl/cleanup/cleanup.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "core/digest.h"
#include "toolchain/manifest.h"

namespace winnow {
namespace {

using Entry = pb::Manifest::Entry;

constexpr uint64_t kBlock = 4096;
constexpr time_t kDateOfWholeFiles = 946'684'800;  // The start of 2000.

uint64_t OnDisk(uint64_t size) { return (size + kBlock - 1) / kBlock * kBlock; }
mode_t ModeOf(const Entry& file) { return file.kind() == Entry::PROGRAM ? 0555 : 0444; }

// Hard links share their mode, so that is part of the name.
std::string NameOf(const Entry& file) {
  Digest digest;
  for (const std::string& chunk : file.chunks()) digest.Add(chunk);
  return digest.Add(file.size()).Add(ModeOf(file)).Hex();
}

std::map<std::string, uint64_t> SizesIn(const pb::Manifest& manifest) {
  std::map<std::string, uint64_t> sizes;
  for (const Entry& entry : manifest.entries()) {
    if (entry.kind() == Entry::FILE || entry.kind() == Entry::PROGRAM) {
      sizes[NameOf(entry)] = OnDisk(entry.size());
    }
  }
  return sizes;
}

bool IsWhole(const Path& path, const Entry& file) {
  struct stat found;
  return lstat(path.c_str(), &found) == 0 && found.st_mode == (S_IFREG | ModeOf(file)) &&
         std::cmp_equal(found.st_size, file.size()) && found.st_mtime == kDateOfWholeFiles;
}

Status Fill(const Path& path, const Entry& file, const ToolRequest& request) {
  const bool begun = chmod(path.c_str(), ModeOf(file) | S_IWUSR) == 0;
  ASSIGN_OR_RETURN(const Fd fd, OpenFile(path, O_WRONLY | O_CREAT | O_NOFOLLOW));
  for (int chunk = 0; chunk < file.chunks_size(); ++chunk) {
    if (request.stop.stop_requested()) return absl::CancelledError("stopped");
    if (begun) {
      const StatusOr<std::string> kept = ReadChunk(path, file.size(), chunk);
      if (kept.ok() && Digest().Append(*kept).Hex() == file.chunks(chunk)) continue;
    }
    ASSIGN_OR_RETURN(const std::string bytes, request.fetch(file.chunks(chunk)));
    const uint64_t start = chunk * kChunkBytes;
    if (bytes.size() != std::min(kChunkBytes, file.size() - start)) {
      return BadInput("it is not of the size that the tool directory lists");
    }
    lseek(fd.get(), static_cast<off_t>(start), SEEK_SET);
    RETURN_IF_ERROR(WriteAll(fd.get(), bytes));
  }
  const timespec dates[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = kDateOfWholeFiles}};
  const bool sealed = ftruncate(fd.get(), static_cast<off_t>(file.size())) == 0 &&
                      fchmod(fd.get(), ModeOf(file)) == 0 && futimens(fd.get(), dates) == 0;
  return sealed ? OkStatus() : ErrnoError("write " + path.string());
}

}  // namespace

ObjectStore::ObjectStore(Path directory, uint64_t most_bytes)
    : directory_(std::move(directory)), most_bytes_(most_bytes) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(directory_, ignored)) {
    struct stat file;
    if (lstat(entry.path().c_str(), &file) != 0) continue;
    // Making or removing a link to a file sets this time, so it tells of the last use.
    objects_[entry.path().filename()] = {.bytes = OnDisk(file.st_size), .used = file.st_ctime};
    clock_ = std::max<int64_t>(clock_, file.st_ctime);
  }
}

Status ObjectStore::Pin(const pb::Manifest& manifest, const ToolRequest& request) {
  const std::map<std::string, uint64_t> sizes = SizesIn(manifest);
  uint64_t own = 0;
  for (const auto& [name, bytes] : sizes) own += bytes;
  if (own > most_bytes_) {
    return Broken(
        "the tool directory takes {} MiB, and this worker keeps {} MiB of tools; raise "
        "its --tool-cache",
        own >> 20, most_bytes_ >> 20);
  }
  const auto fits = [&] {
    uint64_t pinned = own;
    for (const auto& [name, object] : objects_) {
      if (object.pins > 0 && !sizes.contains(name)) pinned += object.bytes;
    }
    return pinned <= most_bytes_;
  };
  std::unique_lock lock(mutex_);
  if (!fits()) {
    request.waiting(
        Broken("running jobs fill its --tool-cache of {} MiB; it will take this job "
               "when there is room",
               most_bytes_ >> 20));
    if (!changed_.wait(lock, request.stop, fits)) return absl::CancelledError("stopped");
  }
  for (const auto& [name, bytes] : sizes) {
    Object& object = objects_[name];
    object.bytes = bytes;
    ++object.pins;
  }
  EvictDownTo(most_bytes_);
  return OkStatus();
}

void ObjectStore::Unpin(const pb::Manifest& manifest) {
  const std::map<std::string, uint64_t> sizes = SizesIn(manifest);
  const std::lock_guard lock(mutex_);
  ++clock_;
  for (const auto& [name, bytes] : sizes) {
    Object& object = objects_.at(name);
    --object.pins;
    object.used = clock_;
  }
  changed_.notify_all();
}

StatusOr<Path> ObjectStore::Complete(const Entry& file, const ToolRequest& request) {
  const std::string name = NameOf(file);
  std::unique_lock lock(mutex_);
  Object& object = objects_.at(name);
  if (!changed_.wait(lock, request.stop, [&] { return !object.filling; })) {
    return absl::CancelledError("stopped");
  }
  object.filling = true;
  lock.unlock();
  const absl::Cleanup release = [&] {
    lock.lock();
    object.filling = false;
    changed_.notify_all();
  };
  Path path = directory_ / name;
  if (!IsWhole(path, file)) RETURN_IF_ERROR(At(file.name(), Fill(path, file, request)));
  return path;
}

void ObjectStore::EvictDownTo(uint64_t bytes) {
  uint64_t total = 0;
  std::vector<std::pair<int64_t, std::string>> idle;
  for (const auto& [name, object] : objects_) {
    total += object.bytes;
    if (object.pins == 0) idle.emplace_back(object.used, name);
  }
  std::ranges::sort(idle);
  for (const auto& [used, name] : idle) {
    if (total <= bytes) return;
    unlink((directory_ / name).c_str());
    total -= objects_.extract(name).mapped().bytes;
  }
}

}  // namespace winnow
