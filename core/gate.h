// The regression gate: whether one contender has become slower on one problem. See
// docs/benchmarks.md for the rule and how often it errs.
#pragma once

#include <span>
#include <vector>

#include "core/statistics.h"

namespace winnow {

inline constexpr double kDefaultRegressionThreshold = 0.025;
// A judgement of this many finals is always settled.
inline constexpr size_t kMostFinalsOfANight = 24;

// What the gate remembers from night to night. No regression enters it unless it is accepted.
struct Normal {
  std::vector<double> times_ns;     // Of the latest nights that passed, oldest first.
  std::vector<double> controls_ns;  // Of as many of the last of those as had a control.
  double best_ns = 0;               // The fastest that has been usual; 0 until enough nights say.
  double wander = 0;                // The deviation between one night's finals, as a fraction.
};

struct Judgement {
  enum class Verdict { kNew, kSteady, kFaster, kCleared, kSlower };

  Verdict verdict = Verdict::kNew;
  bool settled = true;  // If not, the verdict is a guess and another final is due.
  double time_ns = 0;
  double control_ns = 0;  // 0 if there is none.
  size_t typical = 0;     // The final that is nearest to `time_ns`.
  double pace = 1;        // How much slower than usual the control shows the card to be.
  double usual_ns = 0;    // At that pace; 0 if it is new.
  double limit = 0;       // How much slower than usual it may be, as a fraction.
  double wander = 0;
};

// `tonight` has a summary for each final so far, and at least one. A slowdown below `threshold` is
// no regression, however quiet the history. `controls_ns` is empty, or has for each final the time
// of a contender whose code is somebody else's.
Judgement JudgeNight(const Normal& normal, std::span<const Summary> tonight,
                     double threshold = kDefaultRegressionThreshold,
                     std::span<const double> controls_ns = {});

// What to remember after that night. With `accept`, its time becomes the usual one if it is slower.
Normal NormalAfter(Normal normal, const Judgement& judgement, bool accept = false);

}  // namespace winnow
