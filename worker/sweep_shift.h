#pragma once

#include "worker/duty.h"

namespace winnow {

// Runs a lease of a sweep's cases. One that fails is run once more, alone, and both attempts are
// reported together.
class SweepShift : public Duty {
 public:
  using Duty::Duty;

  std::unique_ptr<Errand> Begin(Index index) override;
  std::unique_ptr<Errand> Ending(Duration pace) override;
};

}  // namespace winnow
