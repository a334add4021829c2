#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "os/file.h"

namespace winnow {

// Bytes by key, in a directory that any number of threads and processes share. When it outgrows its
// limit, the entries used longest ago go.
//
// An entry is a file named by its key: the SHA-256 of key and value in hex, and then the value. So
// one that a crash or a disk has damaged is only a miss, and nothing waits for a sync. The length
// of the file `tally` is the size of all entries in 4 KiB blocks. A writer appends to it first, so
// a process that is killed leaves it too high, which the next eviction corrects.
class CodeCache {
 public:
  // The directory exists.
  CodeCache(Path directory, uint64_t most_bytes);

  // A key is fit to be a file's name.
  std::optional<std::string> Get(const std::string& key) const;
  // A value that cannot be stored, as on a full disk, is a later miss.
  void Put(const std::string& key, std::string_view value) const;

 private:
  void Evict(const Fd& tally) const;

  const Path directory_;
  const uint64_t most_blocks_;
};

}  // namespace winnow
