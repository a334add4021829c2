#include "coordinator/dealer.h"

#include <algorithm>
#include <random>

#include "core/shard.h"

namespace winnow {
namespace {

constexpr size_t kWindow = 1 << 16;
constexpr uint64_t kEffort = 1 << 20;  // Some tens of milliseconds.

}  // namespace

Dealer::Dealer(const pb::Job& job, size_t problem, Space space, Index from)
    : options_(job.options()),
      only_(job.problems(problem).only()),
      shuffled_(job.kind() == pb::Job::TUNE),
      space_(std::move(space)),
      from_(from),
      cursor_(from),
      window_start_(from) {}

Status Dealer::Refill() {
  if (!window_.empty()) return OkStatus();
  window_ = std::vector<Index>();
  if (exhausted()) return OkStatus();
  window_start_ = cursor_;
  if (only_.empty()) {
    ASSIGN_OR_RETURN(cursor_, space_.Walk(cursor_, kWindow, kEffort, window_));
  } else {
    window_.assign(std::ranges::lower_bound(only_, cursor_), only_.end());
    cursor_ = space_.size();
  }
  std::erase_if(window_, [&](Index index) { return !InOwnShard(index); });
  found_ += window_.size();
  if (shuffled_) {
    std::shuffle(window_.begin(), window_.end(), std::mt19937_64(options_.seed() + window_start_));
  } else {
    std::ranges::reverse(window_);
  }
  return OkStatus();
}

std::optional<Index> Dealer::Next() {
  if (window_.empty()) return std::nullopt;
  const Index index = window_.back();
  window_.pop_back();
  return index;
}

uint64_t Dealer::remaining() const {
  if (cursor_ == from_) return space_.size() - cursor_;
  const double density = static_cast<double>(found_) / static_cast<double>(cursor_ - from_);
  return window_.size() + std::llround(density * static_cast<double>(space_.size() - cursor_));
}

bool Dealer::Includes(Index index) const {
  if (!InOwnShard(index)) return false;
  if (!only_.empty()) return std::ranges::binary_search(only_, index);
  return space_.Allows(index).value_or(false);  // The walk reports a constraint that fails.
}

bool Dealer::InOwnShard(Index index) const {
  return InShard(index, options_.shard(), options_.shards());
}

}  // namespace winnow
