#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "os/file.h"

namespace winnow {

// Files named by the digest of their contents. Thread-safe.
class BlobDirectory {
 public:
  // Fills in the next piece of a blob, or returns false at its end.
  using Source = std::function<StatusOr<bool>(std::string& piece)>;

  static StatusOr<BlobDirectory> Open(const Path& root);

  // Nothing if it is not here, or if `digest` is not a digest at all. It counts as a use, so that
  // a blob which a client was told is here outlasts a prune.
  std::optional<Path> Find(const std::string& digest) const;

  // Stores the blob durably and returns its digest.
  StatusOr<std::string> Add(const Source& next) const;

  // Fails if this many more bytes would leave the disk less than a twentieth of itself or 1 GiB,
  // whichever is smaller.
  Status CheckSpare(uint64_t bytes) const;

  struct Unused {
    Path path;
    uint64_t bytes = 0;
  };
  // Those that have been neither added nor found since.
  std::vector<Unused> UnusedSince(int64_t unix_ms) const;

 private:
  explicit BlobDirectory(Path root) : root_(std::move(root)) {}

  Path root_;
};

}  // namespace winnow
