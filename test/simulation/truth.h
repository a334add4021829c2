// The invented kernels that the simulation tunes and sweeps. A config is one number, N.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "test/model/model_worker.h"

namespace winnow {

struct Truth {
  enum class Fate { kRight, kDoesNotCompile, kCrashes, kWrong, kWrongOnlyInFinal };

  Fate fate = Fate::kRight;
  double time_ns = 0;  // No two of a problem are as close as a card's drift.
  uint64_t key = 0;
};

inline constexpr Index kMostConfigs = 23;

// The same for all jobs with one subject.
Truth TruthOf(const pb::Job& job, size_t problem, const pb::DeviceClass& device_class,
              Index config);

// The cards slow down and speed up again, each in its own rhythm.
std::unique_ptr<Workload> InventedWorkload(const pb::Job& job, std::vector<Placement> cards,
                                           Meter& meter);

}  // namespace winnow
