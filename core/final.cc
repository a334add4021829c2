#include "core/final.h"

#include <algorithm>

#include "core/burst_card.h"
#include "core/rounds.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;

// The rounds after which a final may end. Each look at the intervals is a chance to be misled.
constexpr size_t kLooks[] = {6, 12, 24, 48, 96};
constexpr Duration kShortFinal = 60ms;
constexpr Duration kLongFinal = 1s;
constexpr Duration kLongestFinal = 15s;

constexpr size_t kBenchLooks[] = {3, 6, 12, 24, 48};
constexpr Duration kLongBench = 2s;

// Retires those that have clearly lost, and says whether more rounds are not worth their time.
bool Decided(Rounds& rounds, size_t look, Duration spent) {
  if (look == kLooks[0]) return spent > kLongestFinal;
  bool precise = true;
  bool safe = true;
  const std::span<Rounds::Runner> runners = rounds.runners();
  for (size_t place = 1; place < runners.size(); ++place) {
    Rounds::Runner& runner = runners[place];
    if (!runner.running) continue;
    const Interval gap = Gap(rounds.Gaps(runner, runners.front())).interval;
    if (place > 1 && gap.low > kHarmless) {
      runner.running = false;
      continue;
    }
    precise &= gap.high - gap.low <= std::max(kSame, gap.low / 2);
    safe &= gap.low >= -kHarmless;
  }
  if (precise) return true;
  if (look == kLooks[1]) return spent > kLongestFinal;
  return spent > (safe ? kShortFinal : kLongFinal);
}

bool IsKnown(const Rounds::Runner& runner) {
  std::vector<double> turns_ns;
  turns_ns.reserve(runner.turns.size());
  for (const std::vector<double>& turn : runner.turns) turns_ns.push_back(Median(turn));
  const Interval time = MedianInterval(turns_ns);
  return time.high - time.low <= 2 * kHarmless * Median(turns_ns);
}

}  // namespace

Final RunFinal(Card& card, std::span<const Index> finalists) {
  Rounds rounds(card, finalists);
  rounds.WarmUp();
  const Duration start = card.spent();
  for (const size_t look : kLooks) {
    const bool more = rounds.RunUntil(look);
    rounds.Rank(2);
    if (!more || Decided(rounds, look, card.spent() - start)) break;
  }
  return rounds.Result();
}

Final RunBenchFinal(Card& card, std::span<const Index> contenders) {
  BurstCard bursts(card);
  Rounds rounds(bursts, contenders);
  const Duration start = card.spent();
  for (const size_t look : kBenchLooks) {
    if (!rounds.RunUntil(look) || card.spent() - start > kLongBench) break;
    if (std::ranges::all_of(rounds.runners(), IsKnown)) break;
  }
  rounds.Rank(contenders.size());
  return rounds.Result();
}

}  // namespace winnow
