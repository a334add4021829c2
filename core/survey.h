// The stopping rule where an outside driver decides when a config has had enough samples, and all
// that can be chosen is its budget. Every config gets a short one, and this says which of them need
// the full one. docs/rocmlir-driver.md gives the reasons.
#pragma once

#include <cstdint>
#include <vector>

#include "core/statistics.h"
#include "core/units.h"

namespace winnow {

// A card's speed is taken to be steady for a stint of this much device time.
inline constexpr Duration kStint = std::chrono::seconds(10);

class Survey {
 public:
  struct Entry {
    Index index = 0;
    Summary summary;
    bool rough = false;    // It has only had a short budget.
    bool reused = false;   // An earlier job measured it.
    double first_ns = 0;   // If it has had both: what the short one gave.
    bool checked = false;  // Verified, or found to have no reference.
    // It does without something that a user of the results may forbid. So the best plain config
    // matters however slow it is, as do those near it.
    bool plain = false;
    uint64_t card = 0;  // These two are of its first heat.
    uint32_t stint = 0;
    bool redone = false;  // It has had the full budget more than once.
  };

  // If `verified_within` is 0, only the winner matters. If not, so does every config that takes at
  // most that many times as long as the best.
  explicit Survey(double verified_within) : verified_within_(verified_within) {}

  // Takes the standing heat of each candidate whose outcome is ok, in any order.
  void Add(const Entry& entry) { entries_.push_back(entry); }

  // The rough ones that may matter, and what must be timed to rule out a drift. Time these in full
  // and make a new survey, until none is left.
  std::vector<Index> unsure() const;
  // Those that then remain to be verified, fastest first. However many they are, any of them may be
  // the one that serves other problems too. If one is wrong, make a new survey.
  // If `wary`, the fastest is among them in any case, so that it does not spoil a final.
  std::vector<Index> unchecked(bool wary) const;

 private:
  double verified_within_;
  std::vector<Entry> entries_;
};

}  // namespace winnow
