#include "backends/rocmlir/costs.h"

#include <algorithm>

namespace winnow::rocmlir {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTypicalSingle = 1s;
constexpr size_t kLeastBundles = 2 * Costs::kMostSingles;
constexpr double kTypicalSecondLooks = 6;
// A lease of single configs is this long, so that the cards that share a problem end together.
constexpr Duration kSinglesLease = 10s;
// A pass over bundles is this many times as long as its start.
constexpr double kStarts = 20;

void Add(Duration value, std::optional<Duration>& mean) {
  value = std::max<Duration>(value, 1us);
  mean = mean ? *mean + (value - *mean) / 4 : value;
}

}  // namespace

void Costs::AddSingle(Duration overhead) {
  const std::lock_guard lock(mutex_);
  Add(overhead, single_);
}

void Costs::AddSpace(Duration each) {
  const std::lock_guard lock(mutex_);
  Add(each, in_space_);
}

void Costs::AddBundles(Duration start, Duration each) {
  const std::lock_guard lock(mutex_);
  Add(start, start_);
  Add(each, in_bundle_);
}

bool Costs::PrefersSpace(size_t wanted, size_t size, bool thorough) const {
  if (wanted >= size) return wanted > 1;
  const std::lock_guard lock(mutex_);
  const Duration each = in_space_.value_or(single() / static_cast<int64_t>(threads_));
  const Duration budget = thorough ? full_ : 0s;
  return single() + size * std::max(each, budget) < wanted * (single() + budget);
}

bool Costs::PrefersOneLook(size_t size) const {
  const std::lock_guard lock(mutex_);
  return size * full_ < kTypicalSecondLooks * (single() + full_);
}

size_t Costs::SinglesBatch(size_t wave_size) const {
  const std::lock_guard lock(mutex_);
  return std::clamp<size_t>(wave_size * kSinglesLease / single(), 4, kMostSingles);
}

size_t Costs::BundlesBatch() const {
  const std::lock_guard lock(mutex_);
  if (!start_ || !in_bundle_) return kLeastBundles;
  return std::clamp(static_cast<size_t>(kStarts * *start_ / *in_bundle_), kLeastBundles,
                    size_t{1024});
}

Duration Costs::single() const { return single_.value_or(kTypicalSingle); }

}  // namespace winnow::rocmlir
