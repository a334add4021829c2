#include "toolchain/tool_cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/digest.h"
#include "os/parallel.h"
#include "toolchain/manifest.h"

namespace winnow {
namespace {

namespace fs = std::filesystem;
using Entry = pb::Manifest::Entry;

constexpr size_t kDownloadsAtOnce = 8;
constexpr size_t kMostRemembered = 1000;

// Candidates may run as another user, who may enter but not write.
Status MakeDirectory(const Path& path, mode_t mode) {
  const bool made = mkdir(path.c_str(), mode) == 0 && chmod(path.c_str(), mode) == 0;
  return made ? OkStatus() : ErrnoError("make " + path.string());
}

Status HardLink(const Path& object, const Path& path) {
  std::error_code error;
  create_hard_link(object, path, error);
  if (error == std::errc::too_many_links) copy_file(object, path, error);
  return error ? Broken("cannot make {}: {}", path.string(), error.message()) : OkStatus();
}

std::string StampsOf(const Path& root, const pb::Manifest& listing) {
  Digest digest;
  digest.Add(listing.SerializeAsString());
  for (const Entry& entry : listing.entries()) {
    struct stat file = {};
    if (entry.size() > 0) stat(PathOf(root, entry).c_str(), &file);
    digest.Add(file.st_ino).Add(file.st_ctim.tv_sec).Add(file.st_ctim.tv_nsec);
  }
  return digest.Hex();
}

}  // namespace

StatusOr<std::shared_ptr<const Path>> ToolCache::Lend(const std::string& fingerprint,
                                                      const ToolRequest& request) {
  if (!IsDigest(fingerprint)) return BadInput("the tool directory has no fingerprint");
  std::unique_lock lock(mutex_);
  if (!objects_) RETURN_IF_ERROR(Open());
  const auto settled = [&] { return !trees_.contains(fingerprint) || !trees_[fingerprint].busy; };
  if (!changed_.wait(lock, request.stop, settled)) return absl::CancelledError("stopped");
  Tree& tree = trees_[fingerprint];
  if (tree.users++ == 0) {
    lock.unlock();
    const Status made = Make(fingerprint, tree, request);
    lock.lock();
    tree.busy = false;
    if (!made.ok()) trees_.erase(fingerprint);
    changed_.notify_all();
    RETURN_IF_ERROR(made);
  }
  const auto root = std::make_shared<const Path>(RootOf(fingerprint));
  return std::shared_ptr<const Path>(root.get(),
                                     [this, root](const Path*) { Release(root->filename()); });
}

StatusOr<std::string> ToolCache::Fingerprint(const Path& path, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(pb::Manifest listing, ListDirectory(path));
  const std::string stamps = StampsOf(path, listing);
  std::unique_lock lock(mutex_);
  if (remembered_.size() >= kMostRemembered) remembered_.clear();
  if (remembered_[path].stamps == stamps) return remembered_[path].fingerprint;
  lock.unlock();
  RETURN_IF_ERROR(DigestFiles(path, listing, stop));
  std::string fingerprint = FingerprintOf(listing);
  lock.lock();
  remembered_[path] = {stamps, fingerprint};
  return fingerprint;
}

Status ToolCache::Open() {
  RETURN_IF_ERROR(MakePrivateDirectory(directory_ / "objects"));
  std::error_code ignored;
  permissions(directory_, static_cast<fs::perms>(0711), ignored);
  remove_all(directory_ / "in-use", ignored);
  RETURN_IF_ERROR(MakeDirectory(directory_ / "in-use", 0711));
  objects_ = std::make_unique<ObjectStore>(directory_ / "objects", most_bytes_);
  return OkStatus();
}

Status ToolCache::Make(const std::string& fingerprint, Tree& tree, const ToolRequest& request) {
  ASSIGN_OR_RETURN(const std::string bytes, request.fetch(fingerprint));
  ASSIGN_OR_RETURN(tree.manifest, ParseManifest(bytes));
  RETURN_IF_ERROR(objects_->Pin(tree.manifest, request));
  Status status = Populate(RootOf(fingerprint), tree.manifest, request);
  if (status.ok()) return status;
  std::error_code ignored;
  remove_all(RootOf(fingerprint), ignored);
  objects_->Unpin(tree.manifest);
  return status;
}

// Every call here fails if its name is taken, and links come last. So nothing is written through
// one, even on a filesystem that takes two names for the same.
Status ToolCache::Populate(const Path& root, const pb::Manifest& manifest,
                           const ToolRequest& request) {
  RETURN_IF_ERROR(MakeDirectory(root, 0755));
  for (const Entry& entry : manifest.entries()) {
    if (entry.kind() == Entry::DIRECTORY) RETURN_IF_ERROR(MakeDirectory(root / entry.name(), 0755));
  }
  RETURN_IF_ERROR(ForEachInParallel(manifest.entries_size(), kDownloadsAtOnce, [&](size_t at) {
    const Entry& entry = manifest.entries(static_cast<int>(at));
    if (entry.kind() == Entry::DIRECTORY || entry.kind() == Entry::LINK) return OkStatus();
    ASSIGN_OR_RETURN(const Path object, objects_->Complete(entry, request));
    return HardLink(object, root / entry.name());
  }));
  for (const Entry& entry : manifest.entries()) {
    const Path path = root / entry.name();
    if (entry.kind() == Entry::LINK && symlink(entry.target().c_str(), path.c_str()) != 0) {
      return ErrnoError("make " + path.string());
    }
  }
  return OkStatus();
}

void ToolCache::Release(const std::string& fingerprint) {
  std::unique_lock lock(mutex_);
  Tree& tree = trees_.at(fingerprint);
  if (--tree.users > 0) return;
  tree.busy = true;
  lock.unlock();
  std::error_code ignored;
  remove_all(RootOf(fingerprint), ignored);
  objects_->Unpin(tree.manifest);
  lock.lock();
  trees_.erase(fingerprint);
  changed_.notify_all();
}

}  // namespace winnow
