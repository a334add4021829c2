// Two ways to a uniform sample take turns, with ever more effort, until one is done. Counting the
// allowed configs suits a space that is small or that prunes early; drawing at random and throwing
// away the rejected suits a huge one.
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>

#include "core/space.h"
#include "core/space_walker.h"
#include "core/split_mix.h"

namespace winnow {
namespace {

constexpr uint64_t kFirstEffort = 1 << 16;
constexpr uint64_t kLastEffort = 1 << 27;

std::vector<uint64_t> Ascending(const absl::flat_hash_set<uint64_t>& set) {
  std::vector<uint64_t> sorted(set.begin(), set.end());
  std::ranges::sort(sorted);
  return sorted;
}

// `count` of the numbers below `total`, by Floyd's method.
std::vector<uint64_t> Choose(uint64_t count, uint64_t total, SplitMix random) {
  absl::flat_hash_set<uint64_t> chosen;
  chosen.reserve(std::min(count, total));
  for (uint64_t last = total - std::min(count, total); last < total; ++last) {
    if (!chosen.insert(random.Below(last + 1)).second) chosen.insert(last);
  }
  return Ascending(chosen);
}

}  // namespace

// Draws allowed configs of a product. Parameters that no chain of constraints ties together are
// drawn apart, so that the cost is the sum of their groups' rarities and not the product.
class Space::Drawer {
 public:
  Drawer(const Space& space, uint64_t seed) : shape_(*space.shape_), walker_(space), random_(seed) {
    std::vector<uint32_t> group_of(shape_.levels.size());
    std::iota(group_of.begin(), group_of.end(), 0);
    for (uint32_t level = 1; level < group_of.size(); ++level) {
      for (const Shape::Constraint& constraint : shape_.levels[level].constraints) {
        for (const uint32_t other : constraint.levels) {
          std::ranges::replace(group_of, uint32_t{group_of[other]}, level);
        }
      }
    }
    groups_.resize(group_of.size());
    for (uint32_t level = 1; level < group_of.size(); ++level) {
      groups_[group_of[level]].push_back(level);
    }
    std::erase_if(groups_, [](const auto& group) { return group.empty(); });
  }

  // Adds to `drawn` until it has `count`, or `effort` is spent.
  Status Draw(uint64_t count, uint64_t effort, absl::flat_hash_set<Index>& drawn) {
    while (drawn.size() < count) {
      Index index = 0;
      for (const std::vector<uint32_t>& group : groups_) {
        std::optional<Index> part;
        for (; !part; part = Try(group)) {
          const uint64_t cost = group.size() + walker_.TakeEffort();
          if (effort < cost) return OkStatus();
          effort -= cost;
        }
        index += *part;
      }
      ASSIGN_OR_RETURN(const bool allowed, walker_.Allows(index));
      if (allowed) drawn.insert(index);
    }
    return OkStatus();
  }

 private:
  // The group's share of an index, unless a constraint rejects it.
  std::optional<Index> Try(const std::vector<uint32_t>& group) {
    Index part = 0;
    for (const uint32_t level : group) {
      const uint64_t position = random_.Below(shape_.levels[level].size);
      walker_.Set(level, position);
      if (walker_.Check(level, Walker::Verdict::kAllowed) == Walker::Verdict::kRejected) return {};
      part += position * shape_.levels[level].stride;
    }
    return part;
  }

  const Shape& shape_;
  Walker walker_;
  SplitMix random_;
  std::vector<std::vector<uint32_t>> groups_;  // Of levels, ascending.
};

StatusOr<std::vector<Index>> Space::Sample(uint64_t count, uint64_t seed) const {
  constexpr uint64_t kAnyEffort = std::numeric_limits<uint64_t>::max();
  Walker walker(*this);
  Drawer drawer(*this, seed);
  absl::flat_hash_set<Index> drawn;
  uint64_t total = 0;
  const auto add = [&](Index begin, Index end) {
    total += end - begin;
    return end;
  };
  Index counted = 0;
  for (uint64_t effort = shape_->rows.empty() ? kFirstEffort : kAnyEffort;; effort *= 2) {
    ASSIGN_OR_RETURN(counted, walker.Walk(counted, effort, add));
    if (counted == size()) break;
    RETURN_IF_ERROR(drawer.Draw(count, effort, drawn));
    if (drawn.size() == count) return Ascending(drawn);
    if (effort == kLastEffort) {
      return BadInput(
          "the constraints allow too few of the {} combinations to draw {} of them; narrow the "
          "parameters' values, or put the constrained parameters first",
          size(), count);
    }
  }

  // Each rank among the allowed configs becomes its index, in place.
  std::vector<uint64_t> sample = Choose(count, total, SplitMix(seed));
  auto next = sample.begin();
  uint64_t passed = 0;
  const auto pick = [&](Index begin, Index end) {
    for (; next != sample.end() && *next - passed < end - begin; ++next) *next += begin - passed;
    passed += end - begin;
    return end;
  };
  RETURN_IF_ERROR(walker.Walk(0, kAnyEffort, pick).status());
  return sample;
}

}  // namespace winnow
