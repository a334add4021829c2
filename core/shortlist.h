#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "core/statistics.h"
#include "core/units.h"

namespace winnow {

// Chooses a problem's finalists from one pass over its heats, in memory that grows only with the
// number of cards.
class Shortlist {
 public:
  struct Entry {
    Index index = 0;
    Summary summary;
    bool stopped_early = false;
    double reference_ns = 0;
    uint32_t card = 0;
    double slowdown = 1;  // These two as in Heat.
    double doubt = 0;
  };

  // Takes the standing heat of each candidate whose outcome is ok, in any order.
  void Add(const Entry& entry);

  // Early stops that the best time still standing does not justify, as when their reference was
  // disqualified; the most promising first, and a bounded number. Run these as thorough heats and
  // make a new shortlist, until none is left.
  std::vector<Index> reopen() const;

  // The best few, fastest first. Empty only if nothing was added.
  std::vector<Index> finalists() const;

 private:
  struct Timed {
    double ns = 0;  // At the card's full speed.
    Index index = 0;

    auto operator<=>(const Timed&) const = default;
  };

  // The lists are heaps of bounded size, with the slowest on top.
  struct OnCard {
    std::vector<Timed> fastest;
    std::vector<Timed> dismissed;  // Stopped as too slow, by the least that their time can be.
    double reference_ns = std::numeric_limits<double>::max();  // Its fastest.
  };

  // One list of every card, as if timed on the fastest card, in order.
  std::vector<Timed> Pooled(std::vector<Timed> OnCard::* list) const;

  std::map<uint32_t, OnCard> by_card_;
};

}  // namespace winnow
