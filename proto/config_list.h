#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/units.h"
#include "core/value.h"
#include "proto/job.pb.h"

namespace winnow {

// Makes an explicit space of the configs that it is given, in their order.
class ConfigList {
 public:
  // Every config has a value for each parameter, in the same order. Returns its index, which for
  // one that was added before is the same as then.
  Index Add(std::span<const Value> config);

  // Each parameter's values ascend, so that neighbouring positions are alike for a search.
  pb::Space ToSpace(std::span<const std::string> names) const;

 private:
  // By parameter: its values, numbered as they came.
  std::vector<absl::flat_hash_map<Value, uint32_t>> numbers_;
  absl::flat_hash_map<std::vector<uint32_t>, uint32_t> indices_;
};

}  // namespace winnow
