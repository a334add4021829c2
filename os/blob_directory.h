#pragma once

#include <functional>
#include <optional>
#include <string>

#include "os/file.h"

namespace winnow {

// Files named by the digest of their contents. Thread-safe.
class BlobDirectory {
 public:
  // Fills in the next piece of a blob, or returns false at its end.
  using Source = std::function<StatusOr<bool>(std::string& piece)>;

  static StatusOr<BlobDirectory> Open(const Path& root);

  // Nothing if it is not here, or if `digest` is not a digest at all.
  std::optional<Path> Find(const std::string& digest) const;

  // Stores the blob durably and returns its digest.
  StatusOr<std::string> Add(const Source& next) const;

 private:
  explicit BlobDirectory(Path root) : root_(std::move(root)) {}

  Path root_;
};

}  // namespace winnow
