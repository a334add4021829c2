#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "coordinator/open_job.h"

namespace winnow {

// Clears workers of all other work, so that suspects can run on them alone.
class Isolation {
 public:
  enum class Turn { kUsual, kWait, kSuspect };

  // What a card that wants a lease may have of this job. `idle` is whether its worker holds none.
  Turn TurnOf(WorkerId worker, const std::string& card, OpenJob& job, bool idle);

  // The worker has a lease that must stay its only one.
  void Begin(WorkerId worker, uint64_t lease) { cells_[worker] = {.lease = lease}; }
  bool Holds(WorkerId worker) const { return cells_.contains(worker); }
  void Heard(WorkerId worker);
  // False if the worker has been silent since it was sent a suspect.
  bool Witnessed(WorkerId worker) const;
  void Released(WorkerId worker, uint64_t lease);
  // Frees the workers that were being cleared, if `in_vain` says so of them.
  void Review(const std::function<bool(WorkerId, uint64_t job, const std::string& card)>& in_vain);

 private:
  struct Cell {
    uint64_t job = 0;  // With `card`, until it has a lease.
    std::string card;
    uint64_t lease = 0;
    bool heard = false;
  };

  std::map<WorkerId, Cell> cells_;
};

}  // namespace winnow
