#pragma once

#include <sys/stat.h>

#include <array>
#include <cstdint>

namespace winnow::command {

// Enough of stat(2) to notice that a file was changed or replaced.
using FileStamp = std::array<int64_t, 7>;

// What a directory holds is not part of its stamp.
inline FileStamp StampOf(const struct stat& file) {
  const auto inode = static_cast<int64_t>(file.st_ino);
  if (S_ISDIR(file.st_mode)) return {inode, file.st_mode};
  return {inode,
          file.st_mode,
          file.st_size,
          file.st_mtim.tv_sec,
          file.st_mtim.tv_nsec,
          file.st_ctim.tv_sec,
          file.st_ctim.tv_nsec};
}

}  // namespace winnow::command
