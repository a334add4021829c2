#include "backends/rocmlir/gpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "proto/outcome.h"

namespace winnow::rocmlir {
namespace {

std::string IdOf(const DeviceInfo& gpu) {
  return gpu.environment.at("ROCR_VISIBLE_DEVICES").value_or("");
}

}  // namespace

StatusOr<Discovery> ChooseGpus(const std::vector<uint32_t>& ids) {
  ASSIGN_OR_RETURN(Discovery discovery, FindGpus({Runtime::kHip}));
  if (ids.empty() || discovery.gpus.empty()) return discovery;
  const std::vector<DeviceInfo> all = std::exchange(discovery.gpus, {});
  for (const uint32_t id : ids) {
    if (std::ranges::count(ids, id) > 1) return BadInput("GPU {} is named twice", id);
    const auto gpu = std::ranges::find(all, std::to_string(id), IdOf);
    if (gpu == all.end()) {
      std::vector<std::string> known;
      std::ranges::transform(all, std::back_inserter(known), IdOf);
      return BadInput("there is no GPU {}; this machine has {}", id, fmt::join(known, ", "));
    }
    const std::string own = Name(discovery.gpus.emplace_back(*gpu).device_class);
    if (const std::string other = Name(discovery.gpus.front().device_class); other != own) {
      return BadInput("GPU {} is a {}, and GPU {} a {}; choose GPUs of one model", ids.front(),
                      other, id, own);
    }
  }
  return discovery;
}

StatusOr<std::vector<pb::DeviceClass>> LocalClasses(const std::vector<uint32_t>& ids) {
  ASSIGN_OR_RETURN(const Discovery found, ChooseGpus(ids));
  if (found.gpus.empty()) return Broken("there is no AMD GPU: {}", found.why_none);
  std::vector<pb::DeviceClass> classes;
  std::set<std::string> seen;
  for (const DeviceInfo& gpu : found.gpus) {
    if (seen.insert(winnow::Name(gpu.device_class)).second) classes.push_back(gpu.device_class);
  }
  return classes;
}

}  // namespace winnow::rocmlir
