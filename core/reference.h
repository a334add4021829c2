#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/card.h"
#include "core/units.h"

namespace winnow {

// A config within this factor of the best needs an accurate time.
inline constexpr double kNear = 1.1;

// The config that others are judged against on one card. Timing it again shows how the card's
// speed drifts, and so which heats cannot be trusted.
class Reference {
 public:
  explicit Reference(Card& card) : card_(card) {}

  // None at first, nor after the reference has failed.
  std::optional<Index> config() const { return config_; }
  // What it takes at the card's present speed; 0 if there is none.
  double time_ns() const { return config_ ? base_ns_ * pace_ : 0; }
  // How much slower the card is now than at its fastest so far: 1 or more.
  double slowdown() const { return pace_ / best_pace_; }

  // Its time was measured just before the latest check. `noise` is Scatter's.
  void Replace(Index config, double time_ns, double noise);

  // Times it again, and returns the sum of the samples that took. `bias` is that of a lone sample.
  double Check(double noise, double bias);

  // Notes a heat that just ended, whose true time is at least `low_ns`. If its own samples were
  // `shaky`, it is a suspect on any card that has been seen to drift.
  void Watch(Index config, double low_ns, bool shaky);
  // How many heats have ended since the last check.
  size_t unchecked() const { return unchecked_.size(); }

  // The checked heats that may be near the best, and were measured while the card's speed changed
  // or was lower than it is now. They are watched no longer.
  std::vector<Index> TakeSuspects(double noise);

 private:
  struct Watched {
    double low_ns = 0;  // At a pace of 1, once it is checked.
    double pace = 1;
    double best_pace = 1;
    bool unsteady = false;
    bool shaky = false;
  };

  void Follow(std::span<const double> samples_ns, double noise);
  void FileUnchecked(double pace_before);

  Card& card_;
  std::optional<Index> config_;
  double base_ns_ = 0;  // At a pace of 1.
  double pace_ = 1;     // What any config takes now, over what it would have taken at the start.
  double best_pace_ = 1;
  std::vector<double> recent_ns_;
  bool unsteady_ = false;  // The latest check found a drift.
  bool ever_unsteady_ = false;
  bool exhausted_ = false;
  std::vector<std::pair<Index, Watched>> unchecked_;
  std::map<Index, Watched> watched_;
  std::map<Index, int> redone_;
};

}  // namespace winnow
