#pragma once

#include <deque>

namespace winnow {

// What one card's heats may spend beyond the floor, which is the sum of all first samples.
class Allowance {
 public:
  void AddFirst(double sample_ns);
  // Any sample of a heat but its first. `optional` if the heat could have ended without it.
  void Spend(double ns, bool optional);
  void SpendOnCheck(double ns) { checks_ns_ += ns; }

  // How many configs have had a first sample.
  double seen() const { return seen_; }

  // There is enough to make times accurate, beyond finding the winner.
  bool ample() const;
  // More than that: enough to outlast warm-up, rather than correct for it.
  bool plentiful() const;
  // 1 while ample, and down to 0 as the rest runs out.
  double left() const;
  // There is enough for a heat to go on to the full budget, only to learn from it.
  bool AffordsLongHeat() const;
  bool AffordsCheck(double ns) const;

  // How many samples a config with this first one gets whatever they show, against disturbances
  // that have not been seen yet. Only configs that cost little all together get any: the very
  // fastest, and the fastest of those above `far_ns`, which would otherwise get one.
  int Insured(double first_ns, double far_ns) const;

 private:
  double Used() const;

  double seen_ = 0;
  double floor_ns_ = 0;
  double spent_ns_ = 0;
  double optional_ns_ = 0;
  double checks_ns_ = 0;
  std::deque<double> firsts_ns_;  // Of the latest configs.
  double firsts_sum_ns_ = 0;
};

}  // namespace winnow
