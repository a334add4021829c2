// Configs that take turns on one card, which is how finals, benches and challenges all compare.
#pragma once

#include <random>
#include <span>
#include <vector>

#include "core/card.h"
#include "core/final.h"
#include "core/statistics.h"

namespace winnow {

// Fractions of the faster config's time.
inline constexpr double kHarmless = 0.005;  // What choosing the wrong one may cost.
inline constexpr double kSame = 0.002;      // No closer result would repeat on another day.
inline constexpr double kPlainGap = 0.05;   // It shows even in too few rounds for an interval.

// How much slower one config is than another, as a fraction, with its 95% interval.
struct Gap {
  // From at least one round's.
  explicit Gap(std::span<const double> gaps);

  bool bounded() const;
  bool tie() const;

  double estimate;
  Interval interval;
};

class Rounds {
 public:
  struct Runner {
    Index index = 0;
    std::vector<std::vector<double>> turns;  // The samples of each round.
    bool running = true;                     // If not, it gets no more turns.
    bool checked = false;
    bool verified = false;
  };

  // The order of `configs` has no effect.
  Rounds(Card& card, std::span<const Index> configs);

  // Gives each one a turn, in a new order, until there have been so many rounds since the warm-up.
  // Those that fail leave. False if it had to stop short, as when a recording has no more.
  bool RunUntil(size_t count);
  // Runs rounds that do not count, until they stop getting faster.
  void WarmUp();
  // What one sample costs decides how many make a turn. Until this is called, one does.
  void SetCost(Duration sample);

  // For each round that counts. Its turns ran at nearly the same moment, so drift cancels.
  std::vector<double> Gaps(const Runner& runner, const Runner& other) const;
  // Puts the winner first and the others after it from the fastest, leaving none that is wrong
  // among the first `places`.
  void Rank(size_t places);
  // Needs them ranked.
  Final Result() const;

  std::span<Runner> runners() { return runners_; }

 private:
  bool Round();
  void Sort();
  void Remove(Index index);

  Card& card_;
  std::vector<Runner> runners_;
  std::mt19937_64 random_;
  int turn_length_ = 1;
  size_t rounds_ = 0;
  size_t warm_rounds_ = 0;
  bool exhausted_ = false;
};

}  // namespace winnow
