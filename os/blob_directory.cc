#include "os/blob_directory.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/digest.h"

namespace winnow {

StatusOr<BlobDirectory> BlobDirectory::Open(const Path& root) {
  RETURN_IF_ERROR(MakePrivateDirectory(root));
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator(root, ignored)) {
    if (file.path().extension() == ".part") remove(file.path(), ignored);
  }
  return BlobDirectory(root);
}

std::optional<Path> BlobDirectory::Find(const std::string& digest) const {
  if (digest.empty() || digest.find_first_not_of("0123456789abcdef") != std::string::npos) {
    return std::nullopt;
  }
  Path path = root_ / digest;
  if (access(path.c_str(), R_OK) != 0) return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return path;
}

std::vector<BlobDirectory::Unused> BlobDirectory::UnusedSince(int64_t unix_ms) const {
  std::vector<Unused> unused;
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator(root_, ignored)) {
    struct stat facts{};
    if (file.path().has_extension() || stat(file.path().c_str(), &facts) != 0) continue;
    if (facts.st_mtim.tv_sec * 1000 + facts.st_mtim.tv_nsec / 1'000'000 >= unix_ms) continue;
    unused.push_back({file.path(), static_cast<uint64_t>(facts.st_size)});
  }
  return unused;
}

Status BlobDirectory::CheckSpare(uint64_t bytes) const {
  std::error_code error;
  const std::filesystem::space_info disk = std::filesystem::space(root_, error);
  if (error) return Broken("cannot measure the store's disk: {}", error.message());
  if (disk.available >= bytes + std::min<uint64_t>(disk.capacity / 20, 1 << 30)) return OkStatus();
  return Broken(
      "the store's disk is too full for this job's files, since the rest is kept for results; "
      "make space there, as with `winnow prune`");
}

StatusOr<std::string> BlobDirectory::Add(const Source& next) const {
  ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(root_ / "incoming"));
  Digest digest;
  for (std::string piece;;) {
    ASSIGN_OR_RETURN(const bool more, next(piece));
    if (!more) break;
    digest.Append(piece);
    RETURN_IF_ERROR(file.Write(piece));
  }
  std::string name = digest.Hex();
  file.Rename(root_ / name);
  RETURN_IF_ERROR(file.Commit(AtomicFile::Sync::kYes));
  return name;
}

}  // namespace winnow
