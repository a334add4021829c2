#include "core/challenge.h"

#include <algorithm>
#include <vector>

#include "core/rounds.h"

namespace winnow {
namespace {

constexpr size_t kLooks[] = {6, 12, 24, 48, 96, 192, 384};
constexpr Duration kLongestDuel = std::chrono::seconds(15);
constexpr double kBeyondLuck = 0.1;

bool IsMeasurable(const Gap& gain) {
  if (!gain.bounded()) return gain.estimate > kPlainGap;
  return gain.estimate >= kWorthwhileGain && gain.interval.low > kCertainGain;
}

Challenge ToChallenge(const Gap& gain) {
  return {.gain = gain.estimate, .interval = gain.interval};
}

// The same gap, seen from the other config.
double Inverse(double gap) { return 1 / (1 + gap) - 1; }

// The two have their samples in the order of the rounds.
std::vector<double> GainsInFinal(const Finalist& incumbent, const Finalist& challenger) {
  std::vector<double> gains(std::min(incumbent.samples_ns.size(), challenger.samples_ns.size()));
  for (size_t at = 0; at < gains.size(); ++at) {
    gains[at] = incumbent.samples_ns[at] / challenger.samples_ns[at] - 1;
  }
  return gains;
}

// Times the two in turn until it is plain which side of a worthwhile gain they are on. The new
// gains replace `gains`, or join them if a recording runs out. Returns one that failed, if any did.
std::optional<Index> Duel(Card& card, const Finalist& incumbent, const Finalist& challenger,
                          std::vector<double>& gains) {
  const Index both[] = {incumbent.index, challenger.index};
  Rounds rounds(card, both);
  rounds.SetCost(Duration(static_cast<int64_t>(challenger.summary.median)));
  const Duration start = card.spent();
  const std::vector<double> earlier = gains;
  for (const size_t look : kLooks) {
    const bool more = rounds.RunUntil(look);
    const std::span<const Rounds::Runner> runners = rounds.runners();
    const auto find = [&](Index one) {
      return std::ranges::find(runners, one, &Rounds::Runner::index);
    };
    for (const Index one : both) {
      if (find(one) == runners.end()) return one;
    }
    gains = rounds.Gaps(*find(incumbent.index), *find(challenger.index));
    if (!more) gains.insert(gains.end(), earlier.begin(), earlier.end());
    const Interval gain = MedianInterval(gains);
    const bool clear = gain.low >= kWorthwhileGain || gain.high < kWorthwhileGain;
    if (!more || (clear && look > kLooks[0]) || card.spent() - start > kLongestDuel) break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Challenge> Defend(Card& card, Index incumbent, Final& final) {
  std::vector<Finalist>& places = final.places;
  const auto holder = std::ranges::find(places, incumbent, &Finalist::index);
  if (holder == places.end() || places.size() < 2) return std::nullopt;
  if (holder == places.begin()) return ToChallenge(Gap(GainsInFinal(*holder, places[1])));
  const auto without = [&](Index failed) {
    std::erase_if(places, [&](const Finalist& place) { return place.index == failed; });
    return std::nullopt;
  };

  std::vector<double> gains = GainsInFinal(*holder, places[0]);
  if (const Gap seen(gains); seen.estimate > kCertainGain && seen.interval.low < kBeyondLuck) {
    if (const auto failed = Duel(card, *holder, places[0], gains)) return without(*failed);
  }
  const Gap gain(gains);
  Challenge challenge = ToChallenge(gain);
  const bool beaten = IsMeasurable(gain);
  if (!holder->verified && !(beaten && places[0].verified)) {
    const Card::Verdict verdict = card.Verify(incumbent);
    if (verdict == Card::Verdict::kFailed) return without(incumbent);
    holder->verified = verdict == Card::Verdict::kRight;
  }
  challenge.unverified = holder->verified && !places[0].verified;
  holder->tied = false;
  if (beaten && !challenge.unverified) return challenge;

  places[0].tied = !beaten;
  std::rotate(places.begin(), holder, holder + 1);
  final.margin = Inverse(challenge.gain);
  final.margin_low = Inverse(challenge.interval.high);
  final.margin_high = Inverse(challenge.interval.low);
  return challenge;
}

}  // namespace winnow
