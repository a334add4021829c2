#include "os/blob_directory.h"

#include <unistd.h>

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
  return path;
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
