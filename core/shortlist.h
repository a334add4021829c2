#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <set>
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
    uint64_t card = 0;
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
    double ns = 0;
    Index index = 0;

    auto operator<=>(const Timed&) const = default;
  };

  // The least times of each card.
  class Least {
   public:
    explicit Least(size_t most) : most_(most) {}

    void Add(uint64_t card, Timed timed);
    void AddReference(uint64_t card, double ns);
    // Those of all cards, as if timed on the fastest, in order.
    std::vector<Timed> Pooled() const;
    // What Pooled may misjudge: the least of all as timed, and the best of the few busiest cards
    // that look too slow for it to make up for.
    std::vector<Index> Incomparable() const;

   private:
    struct OnCard {
      std::set<Timed> least;
      size_t added = 0;
      double reference_ns = std::numeric_limits<double>::max();  // Its fastest.
    };

    double FastestReference() const;

    size_t most_;
    std::map<uint64_t, OnCard> by_card_;
  };

  static constexpr size_t kMostFinalists = 8;
  static constexpr size_t kMostReopened = 256;

  // A card's slowdown is itself a measurement, so a config may qualify with or without it.
  Least as_measured_{kMostFinalists};
  Least at_full_speed_{kMostFinalists};
  Least dismissed_{kMostReopened};  // Stopped as too slow, by the least that their time can be.
};

}  // namespace winnow
