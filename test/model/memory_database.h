#pragma once

#include <absl/container/btree_map.h>

#include <string>

#include "coordinator/database.h"

namespace winnow {

// A database that outlives the coordinators which open it. One thread uses it.
class MemoryDatabase : public Database {
 public:
  enum class Fault {
    kNone,
    kRefuses,  // Writes fail and leave nothing, as on a full disk.
    kUnsure,   // Writes fail and are kept all the same, as when only the sync fails.
  };

  StatusOr<std::optional<std::string>> Get(std::string_view key) const override;
  Status Scan(std::string_view prefix, std::string_view from, const Visit& visit) const override;
  Status Write(const Batch& batch) override;

  // The machine loses power. What Write has acknowledged is safe, so this loses nothing.
  virtual void PowerOff() {}
  // Rises whenever the contents change.
  uint64_t version() const { return version_; }

  Fault fault = Fault::kNone;

 protected:
  absl::btree_map<std::string, std::string, std::less<>> records_;
  uint64_t version_ = 0;
};

}  // namespace winnow
