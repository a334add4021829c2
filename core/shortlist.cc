#include "core/shortlist.h"

#include <algorithm>
#include <limits>

#include "core/reference.h"

namespace winnow {
namespace {

constexpr size_t kMostFinalists = 8;
constexpr double kContender = 1.05;  // Times the best.
constexpr size_t kMostReopened = 256;
// The most that two cards of a class are taken to differ.
constexpr double kSlowestCard = 1.08;
// A reference and its own heat differ by this much through noise alone.
constexpr double kNoise = 1.03;

template <typename T>
void KeepLeast(std::vector<T>& heap, const T& item, size_t most) {
  heap.push_back(item);
  std::ranges::push_heap(heap);
  if (heap.size() <= most) return;
  std::ranges::pop_heap(heap);
  heap.pop_back();
}

template <typename T>
std::vector<Index> Indices(const std::vector<T>& timed) {
  std::vector<Index> indices;
  indices.reserve(timed.size());
  for (const T& item : timed) indices.push_back(item.index);
  return indices;
}

}  // namespace

void Shortlist::Add(const Entry& entry) {
  OnCard& card = by_card_[entry.card];
  KeepLeast(card.fastest, {entry.summary.median / entry.slowdown, entry.index}, kMostFinalists);
  if (entry.reference_ns > 0) {
    card.reference_ns = std::min(card.reference_ns, entry.reference_ns / entry.slowdown);
  }
  // Other early stops have an accurate time, whatever becomes of their reference.
  const double low_ns = entry.summary.min * (1 - entry.doubt);
  if (entry.stopped_early && low_ns > kNear * entry.reference_ns) {
    KeepLeast(card.dismissed, {low_ns / entry.slowdown, entry.index}, kMostReopened);
  }
}

std::vector<Shortlist::Timed> Shortlist::Pooled(std::vector<Timed> OnCard::* list) const {
  // Cards come to share a reference, so its times on them compare their speeds. A card that never
  // had the others' reference only looks slower than it is, which favours its configs.
  double fastest_ns = std::numeric_limits<double>::max();
  for (const auto& [id, card] : by_card_) fastest_ns = std::min(fastest_ns, card.reference_ns);
  std::vector<Timed> pooled;
  for (const auto& [id, card] : by_card_) {
    const double scale = std::min(card.reference_ns / fastest_ns, kSlowestCard);
    for (const Timed& timed : card.*list) pooled.push_back({timed.ns / scale, timed.index});
  }
  std::ranges::sort(pooled);
  return pooled;
}

std::vector<Index> Shortlist::reopen() const {
  if (by_card_.empty()) return {};
  const double near_ns = Pooled(&OnCard::fastest).front().ns * kNear / kNoise;
  std::vector<Timed> dismissed = Pooled(&OnCard::dismissed);
  std::erase_if(dismissed, [&](const Timed& timed) { return timed.ns > near_ns; });
  dismissed.resize(std::min(dismissed.size(), kMostReopened));
  return Indices(dismissed);
}

std::vector<Index> Shortlist::finalists() const {
  std::vector<Timed> fastest = Pooled(&OnCard::fastest);
  // The runner-up stays however slow it is, since the margin is over it.
  while (fastest.size() > kMostFinalists ||
         (fastest.size() > 2 && fastest.back().ns > kContender * fastest.front().ns)) {
    fastest.pop_back();
  }
  return Indices(fastest);
}

}  // namespace winnow
