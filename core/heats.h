// The stopping rule that every backend uses. docs/timing.md gives its reasons and its figures.
#pragma once

#include <memory>
#include <vector>

#include "core/card.h"
#include "core/statistics.h"
#include "core/units.h"

namespace winnow {

// The most samples that a heat takes.
inline constexpr int kFullBudget = 32;

struct Heat {
  Index index = 0;
  std::vector<double> samples_ns;  // In the order taken, warm-up included.
  Summary summary;                 // Of all of them, each divided by `bias`.
  bool verified = false;
  // It got less than the full budget: it is too slow to matter beside `reference_ns`, or its time
  // was known well enough. Even the reference may have been, if its samples are very expensive.
  bool stopped_early = false;
  double reference_ns = 0;  // The time of the card's reference config; 0 if there was none.
  double slowdown = 1;      // How much slower the card was than at its fastest so far.
  // If it was too slow to matter: the fraction of its fastest sample that may have been warm-up.
  double doubt = 0;
  // What so few samples are known to read on this card, over the true time, as when it runs fast
  // until its power limit bites. 1 for all but some early stops.
  double bias = 1;
};

struct HeatReport {
  // A config that failed has no heat: the card has recorded why. If a config was reported before,
  // its new heat supersedes the old one.
  std::vector<Heat> heats;
  // Reported earlier, and measured while the card's speed drifted: retract them and Run them again.
  // No config is named here more than twice.
  std::vector<Index> redo;
};

// The heats of one problem on one card. Calls are made one at a time, with the card held.
//
// Configs should come in random order, after any likely winners. Each is judged against the
// reference: the fastest so far on this card that did not fail verification.
class Heats {
 public:
  // Without `early_stop`, every config gets the full budget. The card outlives the heats.
  Heats(Card& card, bool early_stop);
  ~Heats();

  // Offers the leader of another card or of an earlier run. The next Run first times it here, and
  // makes it the reference if it is the fastest. That gives it no heat.
  void Suggest(Index leader);

  // Times a config, and reports its heat at once. A `thorough` one is never stopped early.
  HeatReport Run(Index config, bool thorough);

  // No more configs may come for now, so the latest are checked for drift. Run may still follow.
  HeatReport Close();

  // The few configs that later calls may ask the card about, besides the one given to Run. Of those
  // that were run, the others can be released.
  std::vector<Index> held() const;

 private:
  class Rule;
  std::unique_ptr<Rule> rule_;
};

}  // namespace winnow
