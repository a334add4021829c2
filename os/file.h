#pragma once

#include <fcntl.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "core/status.h"

namespace winnow {

using Path = std::filesystem::path;

// An infrastructure error that says "cannot `action`: <errno's text>".
Status ErrnoError(std::string_view action);

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Whether it is a plain file or a link to one. What cannot be looked at is not.
bool IsFile(const Path& path);

// open(2) with O_CLOEXEC. A path that does not exist is kNotFound.
StatusOr<Fd> OpenFile(const Path& path, int flags, mode_t mode = 0600);

Status WriteAll(int fd, std::string_view bytes);

// Hands `consume` the file from start to end, a megabyte at a time.
Status ReadPieces(const Path& path, const std::function<Status(std::string_view)>& consume);

// The whole file. One of more than `max_bytes` is refused as bad input.
StatusOr<std::string> ReadFile(const Path& path, uint64_t max_bytes);

// The content address of a file.
StatusOr<std::string> DigestFile(const Path& path);

// Makes the directory and its parents; the directory itself is owner-only.
Status MakePrivateDirectory(const Path& path);

// A file that appears at its path whole, on Commit, or not at all.
class AtomicFile {
 public:
  enum class Sync { kNo, kYes };

  static StatusOr<AtomicFile> Create(const Path& path, mode_t mode = 0600);
  AtomicFile(AtomicFile&&) = default;
  ~AtomicFile();

  Status Write(std::string_view bytes);
  // For a name that follows from the contents. It must be on the same filesystem.
  void Rename(Path path) { path_ = std::move(path); }
  Status Commit(Sync sync);

 private:
  AtomicFile(Path path, Path temporary, Fd fd)
      : path_(std::move(path)), temporary_(std::move(temporary)), fd_(std::move(fd)) {}

  Path path_;
  Path temporary_;
  Fd fd_;  // Closed once committed.
};

// Replaces a file atomically, without waiting for the disk.
Status WriteFile(const Path& path, std::string_view bytes, mode_t mode = 0600);

}  // namespace winnow
