#include "os/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <memory>
#include <system_error>

#include "core/digest.h"

namespace winnow {

Status ErrnoError(std::string_view action) {
  return Broken("cannot {}: {}", action, std::generic_category().message(errno));
}

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

bool IsFile(const Path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored);
}

StatusOr<Fd> OpenFile(const Path& path, int flags, mode_t mode) {
  Fd fd(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (fd) return fd;
  const bool missing = errno == ENOENT || errno == ENOTDIR;
  const Status error = ErrnoError("open " + path.string());
  return missing ? absl::NotFoundError(error.message()) : error;
}

Status WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (written < 0) return ErrnoError("write");
    bytes.remove_prefix(written);
  }
  return OkStatus();
}

Status ReadPieces(const Path& path, const std::function<Status(std::string_view)>& consume) {
  constexpr size_t kPiece = 1 << 20;
  ASSIGN_OR_RETURN(const Fd fd, OpenFile(path, O_RDONLY));
  const auto buffer = std::make_unique_for_overwrite<char[]>(kPiece);
  while (const ssize_t size = TEMP_FAILURE_RETRY(read(fd.get(), buffer.get(), kPiece))) {
    if (size < 0 && errno == EISDIR)
      return BadInput("{} is a directory; name a file", path.string());
    if (size < 0) return ErrnoError("read " + path.string());
    RETURN_IF_ERROR(consume({buffer.get(), static_cast<size_t>(size)}));
  }
  return OkStatus();
}

StatusOr<std::string> ReadFile(const Path& path, uint64_t max_bytes) {
  const auto too_long = [&] {
    return BadInput("{} is over the limit of {} MiB for such a file", path.string(),
                    max_bytes >> 20);
  };
  std::string bytes;
  if (struct stat file; stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode)) {
    if (std::cmp_greater(file.st_size, max_bytes)) return too_long();
    bytes.reserve(file.st_size);
  }
  RETURN_IF_ERROR(ReadPieces(path, [&](std::string_view piece) {
    if (bytes.size() + piece.size() > max_bytes) return too_long();
    bytes += piece;
    return OkStatus();
  }));
  return bytes;
}

StatusOr<std::string> DigestFile(const Path& path) {
  Digest digest;
  RETURN_IF_ERROR(ReadPieces(path, [&](std::string_view piece) {
    digest.Append(piece);
    return OkStatus();
  }));
  return digest.Hex();
}

Status MakePrivateDirectory(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (!error) std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
  if (error) return Broken("cannot make the directory {}: {}", path.string(), error.message());
  return OkStatus();
}

StatusOr<AtomicFile> AtomicFile::Create(const Path& path, mode_t mode) {
  static std::atomic<uint64_t> serial = 0;
  Path temporary = fmt::format("{}.{}-{}.part", path.string(), getpid(), serial++);
  unlink(temporary.c_str());  // A dead process with our pid may have left it.
  ASSIGN_OR_RETURN(Fd fd, OpenFile(temporary, O_WRONLY | O_CREAT | O_EXCL, mode));
  return AtomicFile(path, std::move(temporary), std::move(fd));
}

AtomicFile::~AtomicFile() {
  if (fd_) unlink(temporary_.c_str());
}

Status AtomicFile::Write(std::string_view bytes) {
  return At(path_.string(), WriteAll(fd_.get(), bytes));
}

Status AtomicFile::Commit(Sync sync) {
  if (sync == Sync::kYes && fsync(fd_.get()) != 0) return ErrnoError("sync " + path_.string());
  if (rename(temporary_.c_str(), path_.c_str()) != 0) return ErrnoError("write " + path_.string());
  fd_ = Fd();
  if (sync == Sync::kNo) return OkStatus();
  ASSIGN_OR_RETURN(const Fd parent, OpenFile(absolute(path_).parent_path(), O_RDONLY));
  return fsync(parent.get()) == 0 ? OkStatus() : ErrnoError("sync " + path_.string());
}

Status WriteFile(const Path& path, std::string_view bytes, mode_t mode) {
  ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path, mode));
  RETURN_IF_ERROR(file.Write(bytes));
  return file.Commit(AtomicFile::Sync::kNo);
}

}  // namespace winnow
