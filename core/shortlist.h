#pragma once

#include <cstdint>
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
  // Each a heap of the fastest entries, with the slowest of them on top.
  struct Fastest {
    std::vector<Entry> finished;
    std::vector<Entry> stopped;
  };

  std::map<uint32_t, Fastest> by_card_;
};

}  // namespace winnow
