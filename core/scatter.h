#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/heats.h"

namespace winnow {

// The sample counts at which a heat may end.
inline constexpr std::array<int, 9> kCheckpoints = {1, 2, 3, 5, 7, 11, 15, 23, kFullBudget};

// How far a few samples can mislead, for one problem on one card. It is learned from the long heats
// of configs like the reference, so warm-up and outliers cost only where they occur.
class Scatter {
 public:
  // Of a config's samples up to one checkpoint.
  struct Start {
    // The most that the fastest of them exceeds the true median. Below zero on a card that runs
    // fast until its power limit bites.
    double excess_ns = 0;
    double bias = 1;   // Their median over the true one, typically.
    double error = 0;  // The most that their median is off once the bias is out, as a fraction.
  };

  // Takes a long heat, in the order sampled. What follows holds for times near `reference_ns`.
  void Learn(std::span<const double> samples_ns, double reference_ns);

  const Start& at(size_t checkpoint) const { return starts_[checkpoint]; }
  // The deviation of a settled sample, as a fraction, outliers aside.
  double noise() const { return noise_; }

 private:
  struct Lesson {
    std::vector<double> samples_ns;
    double median_ns = 0;
  };

  static Start Fit(std::span<const Lesson> lessons, size_t count, double reference_ns);

  std::vector<Lesson> lessons_;  // Oldest first.
  std::array<Start, kCheckpoints.size()> starts_;
  double noise_ = 0;
};

}  // namespace winnow
