#include "test/model/memory_database.h"

namespace winnow {

StatusOr<std::optional<std::string>> MemoryDatabase::Get(std::string_view key) const {
  const auto found = records_.find(key);
  return found == records_.end() ? std::nullopt : std::optional(found->second);
}

Status MemoryDatabase::Scan(std::string_view prefix, std::string_view from,
                            const Visit& visit) const {
  auto at = records_.lower_bound(std::max(prefix, from));
  while (at != records_.end() && at->first.starts_with(prefix) && visit(at->first, at->second))
    ++at;
  return OkStatus();
}

Status MemoryDatabase::Write(const Batch& batch) {
  if (fault == Fault::kRefuses) return Broken("no space left on device");
  for (const std::string& prefix : batch.erased_prefixes) {
    auto at = records_.lower_bound(prefix);
    while (at != records_.end() && at->first.starts_with(prefix)) at = records_.erase(at);
  }
  for (const auto& [key, value] : batch.puts) records_[key] = value;
  ++version_;
  return fault == Fault::kUnsure ? Broken("the sync failed") : OkStatus();
}

}  // namespace winnow
