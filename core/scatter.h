#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/heats.h"

namespace winnow {

// The sample counts at which a heat may end. The last is the full budget.
inline constexpr std::array<int, 9> kCheckpoints = {1, 2, 3, 5, 7, 11, 15, 23, 32};
static_assert(kCheckpoints.back() == kFullBudget);

// How far a few samples can mislead, for one problem on one card. It is learned from the long heats
// of configs like the reference, so warm-up and outliers cost only where they occur.
class Scatter {
 public:
  // Takes a long heat, in the order sampled. What follows holds for times near `reference_ns`.
  void Learn(std::span<const double> samples_ns, double reference_ns);

  // The most that the fastest of a config's first samples exceeds its true median.
  double excess_ns(size_t checkpoint) const { return excess_ns_[checkpoint]; }
  // The most that the median of its first samples is off, as a fraction.
  double error(size_t checkpoint) const { return error_[checkpoint]; }
  // The deviation of a settled sample, as a fraction, outliers aside.
  double noise() const { return noise_; }

 private:
  struct Lesson {
    std::vector<double> samples_ns;
    double median_ns = 0;
  };

  void Fit(std::span<const Lesson> lessons, double reference_ns);

  std::vector<Lesson> lessons_;  // Oldest first.
  std::array<double, kCheckpoints.size()> excess_ns_{};
  std::array<double, kCheckpoints.size()> error_{};
  double noise_ = 0;
};

}  // namespace winnow
