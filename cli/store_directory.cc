#include "cli/store_directory.h"

#include <unistd.h>

namespace winnow {
namespace {

struct flock WholeFile(FileLock::Mode mode) {
  return {.l_type = static_cast<short>(mode), .l_whence = SEEK_SET};
}

// A store would overwrite or remove files under these names. Whoever makes one of them has made the
// lock before, so that is looked for last.
Status CheckNamesAreFree(const Path& path) {
  std::error_code ignored;
  for (const char* name : {"db", "snapshot", "restoring", "blobs", "access", "worker", "socket",
                           "server.pid", "log"}) {
    if (!exists(symlink_status(path / name, ignored))) continue;
    if (exists(path / "start.lock", ignored) || exists(path / "db/witness", ignored)) break;
    return BadInput(
        "{} is no store, and one needs the name '{}' there; give --store a new directory",
        path.string(), name);
  }
  return OkStatus();
}

}  // namespace

StatusOr<FileLock> FileLock::Open(const Path& path) {
  ASSIGN_OR_RETURN(Fd file, OpenFile(path, O_RDWR | O_CREAT | O_NOFOLLOW));
  return FileLock(std::move(file));
}

Status FileLock::Await(Mode mode) const {
  auto lock = WholeFile(mode);
  return TEMP_FAILURE_RETRY(fcntl(fd(), F_OFD_SETLKW, &lock)) == 0 ? OkStatus()
                                                                   : ErrnoError("lock the store");
}

bool FileLock::Try(Mode mode) const {
  auto lock = WholeFile(mode);
  return fcntl(fd(), F_OFD_SETLK, &lock) == 0;
}

FileLock::Mode FileLock::Others() const {
  auto lock = WholeFile(Mode::kExclusive);
  return fcntl(fd(), F_OFD_GETLK, &lock) == 0 ? static_cast<Mode>(lock.l_type) : Mode::kNone;
}

bool StoreDirectory::Exists(const Path& path) {
  return access((path / "db").c_str(), F_OK) == 0 || errno == EACCES;
}

bool StoreDirectory::IsOfCluster(const Path& path) {
  return access((path / "access/keyring").c_str(), F_OK) == 0;
}

StatusOr<StoreDirectory> StoreDirectory::Open(const Path& path) {
  std::error_code error;
  if (exists(path, error) && !is_directory(path, error)) {
    return BadInput("{} is not a directory; give --store a directory", path.string());
  }
  RETURN_IF_ERROR(CheckNamesAreFree(path));
  if (!exists(path, error) || is_empty(path, error)) {
    RETURN_IF_ERROR(MakePrivateDirectory(path));
    RETURN_IF_ERROR(WriteFile(path / ".gitignore", "*\n"));
  }
  ASSIGN_OR_RETURN(Fd handle, OpenFile(path, O_PATH | O_DIRECTORY));
  return StoreDirectory(absolute(path), std::move(handle));
}

std::string StoreDirectory::socket() const {
  return fmt::format("unix:/proc/self/fd/{}/socket", handle_.get());
}

}  // namespace winnow
