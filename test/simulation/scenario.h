#pragma once

#include <cstdint>
#include <functional>

#include "coordinator/scheduler.h"
#include "test/model/memory_database.h"

namespace winnow {

// A few workers and jobs, and the faults that befall them, all drawn from one seed.
struct Scenario {
  uint64_t seed = 0;
  bool faults = true;
  // Changes what workers send, to plant a bug.
  std::function<void(pb::FromWorker&)> tamper = [](pb::FromWorker&) {};
};

// Runs it over an empty database until every job has ended, and gives the first broken invariant.
Status Simulate(const Scenario& scenario, MemoryDatabase& database);

}  // namespace winnow
