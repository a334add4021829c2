#include "core/survey.h"

#include <algorithm>
#include <limits>
#include <map>
#include <span>
#include <utility>

#include "core/reference.h"

namespace winnow {
namespace {

// Where thousands are near, so many of the fastest are enough to find a winner among.
constexpr size_t kContenders = 32;
// So many configs get both budgets even if they are not near, which shows how the two compare.
constexpr size_t kLeastPairs = 2;
// However many configs are to be verified, a time beyond this many times the best may stay rough.
constexpr double kFarthest = 1.25;

// Two readings that disagree by this factor show a drift, and none is taken to be worse than the
// second.
constexpr double kDrift = 1.08;
constexpr double kSlowestSpell = 1.5;
// Fewer heats are not worth a full budget to learn their card's speed. Such stints are pooled.
constexpr size_t kLeastProbed = 32;

// The fraction of a rough heat's fastest sample that may have been a disturbance.
double DoubtOf(const Summary& summary) {
  return summary.count == 1 ? 0.15 : summary.count < 8 ? 0.1 : 0.03;
}

// The least time of all configs, and of the plain ones.
class Bests {
 public:
  void Add(double ns, bool plain) {
    all_ns_ = std::min(all_ns_, ns);
    if (plain) plain_ns_ = std::min(plain_ns_, ns);
  }
  // What a config is measured against.
  double For(bool plain) const { return plain ? plain_ns_ : all_ns_; }

 private:
  double all_ns_ = std::numeric_limits<double>::max();
  double plain_ns_ = all_ns_;
};

// What short budgets have read over the full one. A card that has had no time to warm up is slow,
// and so is one in a slow spell, or one that is slower than the others.
class Biases {
 public:
  explicit Biases(std::span<const Survey::Entry> entries) {
    for (const Survey::Entry& entry : entries) ++sizes_[{entry.card, entry.stint}];
    std::vector<double> all;
    for (const Survey::Entry& entry : entries) {
      Stint& stint = stints_[KeyOf(entry)];
      ++stint.heats;
      if (entry.first_ns == 0 || entry.rough) continue;
      all.push_back(entry.first_ns / entry.summary.median);
      stint.ratios.push_back(all.back());
    }
    pairs_ = all.size();
    if (!all.empty()) typical_ = std::max(1.0, Median(all));
    for (auto& [id, stint] : stints_) {
      stint.bias = stint.ratios.empty() ? typical_ : std::max(typical_, Median(stint.ratios));
    }
  }

  size_t pairs() const { return pairs_; }
  double Of(const Survey::Entry& entry) const { return stints_.at(KeyOf(entry)).bias; }

  // Whether its stint's speed is yet to be learned, which is true once for each.
  bool TakeProbe(const Survey::Entry& entry) {
    Stint& stint = stints_.at(KeyOf(entry));
    return stints_.size() > 1 && stint.heats >= kLeastProbed && stint.ratios.empty() &&
           !std::exchange(stint.probed, true);
  }

  // Its full budget read slower than its short one can explain.
  bool Drifted(const Survey::Entry& entry) const {
    return !entry.rough && entry.first_ns > 0 &&
           entry.summary.median > kDrift * entry.first_ns / typical_;
  }

 private:
  struct Stint {
    size_t heats = 0;
    std::vector<double> ratios;
    double bias = 1;
    bool probed = false;
  };

  using Key = std::pair<uint64_t, int64_t>;

  Key KeyOf(const Survey::Entry& entry) const {
    const Key own(entry.card, entry.stint);
    return sizes_.at(own) >= kLeastProbed ? own : Key(entry.card, -1);
  }

  std::map<Key, size_t> sizes_;
  std::map<Key, Stint> stints_;
  size_t pairs_ = 0;
  double typical_ = 1;
};

}  // namespace

std::vector<Index> Survey::unsure() const {
  Biases biases(entries_);
  std::vector<std::pair<double, const Entry*>> ranked;
  ranked.reserve(entries_.size());
  Bests bests;
  for (const Entry& entry : entries_) {
    const double ns = entry.summary.median / (entry.rough ? biases.Of(entry) : 1);
    bests.Add(ns, entry.plain);
    const bool doubted = !entry.redone && biases.Drifted(entry);
    ranked.emplace_back(doubted ? entry.first_ns / biases.Of(entry) : ns, &entry);
  }
  std::ranges::sort(ranked);

  const bool winner_only = verified_within_ == 0;
  const double near = std::clamp(verified_within_, kNear, kFarthest);
  std::vector<Index> unsure;
  for (size_t rank = 0; rank < ranked.size(); ++rank) {
    const auto& [ns, entry] = ranked[rank];
    const double near_ns = near * bests.For(entry->plain && !winner_only);
    const bool contends = rank < kContenders;
    bool wanted = contends && !entry->redone && biases.Drifted(*entry) && ns <= near_ns;
    if (entry->rough) {
      const double low_ns = entry->summary.min * (1 - DoubtOf(entry->summary)) / biases.Of(*entry);
      const bool fresh = !entry->reused;
      const bool probes = fresh && ns <= kSlowestSpell * near_ns && biases.TakeProbe(*entry);
      const bool teaches = fresh && biases.pairs() + unsure.size() < kLeastPairs;
      wanted = probes || teaches || (low_ns <= near_ns && (contends || !winner_only));
    }
    if (wanted) unsure.push_back(entry->index);
  }
  return unsure;
}

std::vector<Index> Survey::unchecked(bool wary) const {
  Bests bests;
  for (const Entry& entry : entries_) bests.Add(entry.summary.median, entry.plain);
  std::vector<std::pair<double, Index>> near;
  for (const Entry& entry : entries_) {
    // Whoever reads the results draws the same line, but not with the same rounding.
    constexpr double kRounding = 1.0001;
    const bool leads = wary && entry.summary.median == bests.For(/*plain=*/false);
    if (!entry.checked &&
        (leads || entry.summary.median <= kRounding * verified_within_ * bests.For(entry.plain))) {
      near.emplace_back(entry.summary.median, entry.index);
    }
  }
  std::ranges::sort(near);
  std::vector<Index> unchecked;
  unchecked.reserve(near.size());
  for (const auto& [ns, index] : near) unchecked.push_back(index);
  return unchecked;
}

}  // namespace winnow
