#pragma once

#include <list>
#include <memory>

#include "worker/arena.h"
#include "worker/assignment.h"
#include "worker/errand.h"

namespace winnow {

// Makes the shifts of one job on one worker, and keeps the arenas that its latest leases share.
class Shifts {
 public:
  // Null if the lease cannot be run here.
  std::unique_ptr<Shift> For(const std::shared_ptr<Assignment>& assignment, const pb::Lease& lease);

 private:
  struct Stand {
    uint64_t contest = 0;
    size_t placement = 0;
    std::shared_ptr<Arena> arena;
  };

  std::list<Stand> stands_;  // The latest used first.
};

}  // namespace winnow
