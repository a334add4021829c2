#pragma once

#include "worker/duty.h"

namespace winnow {

// Runs a lease of a sweep's cases. One that fails is run once more, alone, and both attempts are
// reported together. A failure that no rerun can excuse is also reported ahead of that, so that it
// is seen at once and an interruption cannot lose it.
class SweepShift : public Duty {
 public:
  using Duty::Duty;

  std::unique_ptr<Errand> Begin(Index index) override;
  std::unique_ptr<Errand> Ending(Duration pace) override;
};

}  // namespace winnow
