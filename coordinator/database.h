#pragma once

#include <absl/container/btree_map.h>

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/status.h"
#include "os/file.h"

namespace winnow {

// An ordered map of bytes on disk: the seam at which tests lose writes and fill disks. Thread-safe.
class Database {
 public:
  struct Batch {
    std::set<std::string> erased_prefixes;  // None begins another. Applied before the puts.
    absl::btree_map<std::string, std::string> puts;
  };
  // Returns whether to go on.
  using Visit = std::function<bool(std::string_view key, std::string_view value)>;

  virtual ~Database() = default;

  virtual StatusOr<std::optional<std::string>> Get(std::string_view key) const = 0;
  // Visits one snapshot of the keys that start with `prefix` and are not below `from`, in order.
  virtual Status Scan(std::string_view prefix, std::string_view from, const Visit& visit) const = 0;
  // All or nothing, and on disk when it returns. After a failure it may be tried again.
  // A full disk is kResourceExhausted, and reads go on meanwhile. One thread at a time writes.
  virtual Status Write(const Batch& batch) = 0;
};

// One that is kept in a directory.
class DiskDatabase : public Database {
 public:
  // Makes `directory` a database with all that has been written, sharing files where it can.
  virtual Status Snapshot(const Path& directory) = 0;
  // Gives back the space of what has been erased.
  virtual Status Compact() = 0;
};

// Damage is kDataLoss, and leaves the files as they are. A log whose very end is torn off is not
// damage, but `warn` hears of it if any of that had been acknowledged.
StatusOr<std::unique_ptr<DiskDatabase>> OpenRocksDatabase(
    const Path& directory, const std::function<void(const std::string&)>& warn = nullptr);

}  // namespace winnow
