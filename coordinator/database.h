#pragma once

#include <absl/container/btree_map.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "os/file.h"

namespace winnow {

// An ordered map of bytes on disk: the seam at which tests lose writes and fill disks. Thread-safe.
class Database {
 public:
  struct Batch {
    std::vector<std::string> erased_prefixes;  // Applied before the puts.
    absl::btree_map<std::string, std::string> puts;
  };
  // Returns whether to go on.
  using Visit = std::function<bool(std::string_view key, std::string_view value)>;

  virtual ~Database() = default;

  virtual StatusOr<std::optional<std::string>> Get(std::string_view key) const = 0;
  // Visits one snapshot of the keys that start with `prefix` and are not below `from`, in order.
  virtual Status Scan(std::string_view prefix, std::string_view from, const Visit& visit) const = 0;
  // All or nothing, and on disk when it returns. After a failure it may be tried again.
  virtual Status Write(const Batch& batch) = 0;
};

StatusOr<std::unique_ptr<Database>> OpenRocksDatabase(const Path& directory);

}  // namespace winnow
