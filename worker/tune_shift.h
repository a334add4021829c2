#pragma once

#include <memory>
#include <vector>

#include "worker/arena.h"
#include "worker/duty.h"

namespace winnow {

// Runs a lease of heats or a final: builds each config on the host, and then takes an earlier job's
// result if its key still holds, or else hands it to the arena.
class TuneShift : public Duty {
 public:
  // `set_up` is for a contest's first lease on this card.
  TuneShift(std::shared_ptr<Assignment> assignment, pb::Lease lease, size_t placement,
            std::shared_ptr<Arena> arena, bool set_up);

  std::unique_ptr<Errand> Opening() override;
  std::unique_ptr<Errand> Begin(Index index) override;
  std::unique_ptr<Errand> Ending(Duration pace) override;

 private:
  class Entrant;

  const std::shared_ptr<Arena> arena_;
  const bool set_up_;
  std::vector<Index> finalists_;  // Those that were built. Touched only with the card held.
};

}  // namespace winnow
