#pragma once

#include "worker/duty.h"

namespace winnow {

// Runs a lease of a sweep's cases. One that fails is run once more, alone. Each attempt is reported
// as it ends, so that a failure is seen at once and an interruption cannot lose it; but one that
// its rerun may excuse, or that is in dispute, waits for that.
class SweepShift : public Duty {
 public:
  using Duty::Duty;

  std::unique_ptr<Errand> Begin(Index index) override;
  std::unique_ptr<Errand> Ending(Duration pace) override;
};

}  // namespace winnow
