#include "core/rounds.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace winnow {
namespace {

// A sample cheaper than this is taken three to a turn, and the turn counts as their median: the
// first after another kernel finds cold caches.
constexpr std::chrono::microseconds kCheapSample{100};

// Clocks ramp for tens of milliseconds.
constexpr std::chrono::milliseconds kLeastWarmUp{25};
constexpr std::chrono::milliseconds kMostWarmUp{200};
constexpr size_t kMostWarmUpRounds = 64;

}  // namespace

Gap::Gap(std::span<const double> gaps) : estimate(Median(gaps)), interval(MedianInterval(gaps)) {
  interval.low = std::max(interval.low, -1.0);
}

bool Gap::bounded() const { return !std::isinf(interval.high); }

bool Gap::tie() const {
  return bounded() ? estimate <= kSame || interval.low <= 0 : estimate <= kPlainGap;
}

Rounds::Rounds(Card& card, std::span<const Index> configs) : card_(card) {
  for (const Index index : std::set<Index>(configs.begin(), configs.end())) {
    runners_.push_back({.index = index});
  }
}

bool Rounds::RunUntil(size_t count) {
  while (rounds_ < warm_rounds_ + count && Round()) {
  }
  // A recording's samples are too few to spend many on warm-up.
  if (exhausted_) warm_rounds_ = std::min(warm_rounds_, rounds_ / 8);
  return !exhausted_ && !runners_.empty();
}

void Rounds::WarmUp() {
  const Duration start = card_.spent();
  std::vector<double> totals_ns;
  while (rounds_ < kMostWarmUpRounds && Round() && !exhausted_ && !runners_.empty()) {
    const Duration spent = card_.spent() - start;
    if (rounds_ == 1) SetCost(spent / std::ssize(runners_));
    totals_ns.push_back(0);
    for (const Runner& runner : runners_) totals_ns.back() += Median(runner.turns.back());
    if (spent >= kMostWarmUp) break;
    if (spent < kLeastWarmUp || rounds_ < 2) continue;
    const size_t third = std::max<size_t>(1, rounds_ / 3);
    const auto latest = std::span(totals_ns).last(2 * third);
    if (Median(latest.last(third)) > 0.99 * Median(latest.first(third))) break;
  }
  warm_rounds_ = rounds_;
}

void Rounds::SetCost(Duration sample) { turn_length_ = sample < kCheapSample ? 3 : 1; }

std::vector<double> Rounds::Gaps(const Runner& runner, const Runner& other) const {
  const size_t shared = std::min(runner.turns.size(), other.turns.size());
  std::vector<double> gaps;
  for (size_t round = std::min(warm_rounds_, shared - 1); round < shared; ++round) {
    gaps.push_back(Median(runner.turns[round]) / Median(other.turns[round]) - 1);
  }
  return gaps;
}

void Rounds::Rank(size_t places) {
  Sort();
  for (size_t place = 0; place < std::min(places, runners_.size());) {
    Runner& runner = runners_[place++];
    if (std::exchange(runner.checked, true)) continue;
    const Card::Verdict verdict = card_.Verify(runner.index);
    runner.verified = verdict == Card::Verdict::kRight;
    if (verdict != Card::Verdict::kFailed) continue;
    Remove(runner.index);
    Sort();
    place = 0;
  }
}

Final Rounds::Result() const {
  Final final;
  for (const Runner& runner : runners_) {
    Finalist& place = final.places.emplace_back();
    place.index = runner.index;
    for (size_t round = std::min(warm_rounds_, runner.turns.size() - 1);
         round < runner.turns.size(); ++round) {
      std::ranges::copy(runner.turns[round], std::back_inserter(place.samples_ns));
    }
    place.summary = Summarize(place.samples_ns);
    place.verified = runner.verified;
    place.tied = final.places.size() > 1 && Gap(Gaps(runner, runners_.front())).tie();
  }
  if (runners_.size() > 1) {
    const Gap gap(Gaps(runners_[1], runners_[0]));
    final.margin = gap.estimate;
    final.margin_low = gap.interval.low;
    final.margin_high = gap.interval.high;
  }
  return final;
}

// False if there could be none.
bool Rounds::Round() {
  if (exhausted_ || runners_.empty()) return false;
  std::vector<Runner*> order;
  for (Runner& runner : runners_) {
    if (runner.running) order.push_back(&runner);
  }
  std::ranges::shuffle(order, random_);
  std::vector<Index> failed;
  for (Runner* runner : order) {
    std::vector<double> turn;
    if (!card_.Time(runner->index, turn_length_, turn)) {
      failed.push_back(runner->index);
    } else if (turn.empty()) {
      exhausted_ = true;
    } else {
      runner->turns.push_back(std::move(turn));
    }
  }
  ++rounds_;
  for (const Index index : failed) Remove(index);
  return true;
}

void Rounds::Sort() {
  std::erase_if(runners_, [](const Runner& runner) { return runner.turns.empty(); });
  if (runners_.empty()) return;
  // Against all that ran throughout, since any one of them would lend the others its noise.
  size_t longest = 0;
  for (const Runner& runner : runners_) longest = std::max(longest, runner.turns.size());
  std::map<Index, std::tuple<bool, double, Index>> keys;
  for (const Runner& runner : runners_) {
    double total = 0;
    for (const Runner& other : runners_) {
      if (other.turns.size() == longest) total += std::log1p(Median(Gaps(runner, other)));
    }
    keys[runner.index] = {!runner.running, total, runner.index};
  }
  std::ranges::sort(runners_, {}, [&](const Runner& runner) { return keys[runner.index]; });

  auto winner = runners_.begin();
  for (auto runner = winner + 1; runner != runners_.end(); ++runner) {
    const Gap gap(Gaps(*runner, runners_.front()));
    const bool equal = runner->running && gap.tie() && gap.estimate <= kHarmless;
    if (equal && runner->index < winner->index) winner = runner;
  }
  std::rotate(runners_.begin(), winner, winner + 1);
}

void Rounds::Remove(Index index) {
  std::erase_if(runners_, [&](const Runner& runner) { return runner.index == index; });
}

}  // namespace winnow
