#include "core/shortlist.h"

#include <algorithm>

#include "core/reference.h"

namespace winnow {
namespace {

constexpr double kContender = 1.05;  // Times the best.
// Among thousands of lone samples, the lowest were lucky by about this fraction.
constexpr double kLuck = 0.01;
// The most that two cards of a class are taken to differ.
constexpr double kSlowestCard = 1.08;
// A reference and its own heat differ by this much through noise alone.
constexpr double kNoise = 1.03;

}  // namespace

void Shortlist::Least::Add(uint64_t card, Timed timed) {
  ++by_card_[card].added;
  std::set<Timed>& least = by_card_[card].least;
  if (least.size() == most_ && *least.rbegin() < timed) return;
  least.insert(timed);
  if (least.size() > most_) least.erase(std::prev(least.end()));
}

void Shortlist::Least::AddReference(uint64_t card, double ns) {
  double& fastest_ns = by_card_[card].reference_ns;
  if (ns > 0) fastest_ns = std::min(fastest_ns, ns);
}

std::vector<Shortlist::Timed> Shortlist::Least::Pooled() const {
  // Cards come to share a reference, so its times on them compare their speeds. A card that never
  // had the others' reference only looks slower than it is, which favours its configs.
  const double fastest_ns = FastestReference();
  std::vector<Timed> pooled;
  for (const auto& [id, card] : by_card_) {
    const double scale = std::min(card.reference_ns / fastest_ns, kSlowestCard);
    for (const Timed& timed : card.least) pooled.push_back({timed.ns / scale, timed.index});
  }
  std::ranges::sort(pooled);
  pooled.resize(std::min(pooled.size(), most_));
  return pooled;
}

std::vector<Index> Shortlist::Least::Incomparable() const {
  constexpr size_t kMostCards = 3;
  constexpr double kSlowestSpell = 4;
  const double fastest_ns = FastestReference();
  std::multimap<size_t, const OnCard*, std::greater<>> slow;
  for (const auto& [id, card] : by_card_) {
    const double scale = card.reference_ns / fastest_ns;
    if (scale > kSlowestCard && scale < kSlowestSpell) slow.emplace(card.added, &card);
  }
  std::vector<Index> best;
  // A reference that no longer stands, as when it has left the space, puts the scales out.
  const auto least = [](const auto& card) { return *card.second.least.begin(); };
  if (!by_card_.empty())
    best.push_back(least(*std::ranges::min_element(by_card_, {}, least)).index);
  for (auto card = slow.begin(); card != slow.end() && best.size() < 2 * kMostCards; ++card) {
    auto timed = card->second->least.begin();
    for (size_t rank = 0; rank < std::min<size_t>(2, card->second->least.size()); ++rank) {
      best.push_back(timed++->index);
    }
  }
  return best;
}

double Shortlist::Least::FastestReference() const {
  double fastest_ns = std::numeric_limits<double>::max();
  for (const auto& [id, card] : by_card_) fastest_ns = std::min(fastest_ns, card.reference_ns);
  return fastest_ns;
}

void Shortlist::Add(const Entry& entry) {
  const double ns = entry.summary.median * (1 + kLuck / std::max(1U, entry.summary.count));
  as_measured_.Add(entry.card, {ns, entry.index});
  as_measured_.AddReference(entry.card, entry.reference_ns);
  at_full_speed_.Add(entry.card, {ns / entry.slowdown, entry.index});
  at_full_speed_.AddReference(entry.card, entry.reference_ns / entry.slowdown);

  // Other early stops have an accurate time, whatever becomes of their reference.
  const double low_ns = entry.summary.min * (1 - entry.doubt);
  if (entry.stopped_early && low_ns > kNear * entry.reference_ns) {
    dismissed_.Add(entry.card, {low_ns / entry.slowdown, entry.index});
  }
  dismissed_.AddReference(entry.card, entry.reference_ns / entry.slowdown);
}

std::vector<Index> Shortlist::reopen() const {
  const std::vector<Timed> fastest = at_full_speed_.Pooled();
  std::vector<Index> reopen;
  for (const Timed& timed : dismissed_.Pooled()) {
    if (timed.ns * kNoise <= kNear * fastest.front().ns) reopen.push_back(timed.index);
  }
  return reopen;
}

std::vector<Index> Shortlist::finalists() const {
  const std::vector<Timed> lists[] = {as_measured_.Pooled(), at_full_speed_.Pooled()};
  std::vector<Index> finalists;
  for (size_t rank = 0; rank < lists[0].size(); ++rank) {
    for (const std::vector<Timed>& list : lists) {
      // The runner-up qualifies however slow it is, since the margin is over it.
      const bool qualifies = rank < 2 || list[rank].ns <= kContender * list.front().ns;
      if (qualifies && finalists.size() < kMostFinalists &&
          std::ranges::count(finalists, list[rank].index) == 0) {
        finalists.push_back(list[rank].index);
      }
    }
  }
  // How fast those really are, only the final can tell.
  for (const Index index : at_full_speed_.Incomparable()) {
    if (std::ranges::count(finalists, index) == 0) finalists.push_back(index);
  }
  return finalists;
}

}  // namespace winnow
