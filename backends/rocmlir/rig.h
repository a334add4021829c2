#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "backends/rocmlir/costs.h"
#include "backends/rocmlir/driver.h"

namespace winnow::rocmlir {

// Whether a behaviour of the driver can be relied on, where only trying it tells. Thread-safe.
class Trust {
 public:
  explicit Trust(bool hoped) : state_(hoped ? kHoped : kLost) {}

  explicit operator bool() const { return state_ != kLost; }
  void Confirm() { Leave(kConfirmed); }
  // Once it has worked, a failure has some other cause.
  void Refute() { Leave(kLost); }

 private:
  enum State { kHoped, kConfirmed, kLost };

  void Leave(State next) {
    State hoped = kHoped;
    state_.compare_exchange_strong(hoped, next);
  }

  std::atomic<State> state_;
};

// What the trials of one job on one worker share, in a tune or a bench. It outlives them.
struct Rig {
  // Finds the build and the GPUs. The job outlives the rig.
  static StatusOr<std::unique_ptr<Rig>> Open(const pb::Job& job, pb::Rocmlir work,
                                             const Workspace& workspace);

  Subject SubjectOf(size_t problem, size_t placement) const {
    return {tasks[problem], TargetOf(gpus[placement].device_class)};
  }
  // Whether the problem is for that GPU and these tools.
  bool Wants(size_t problem, size_t placement) const;
  // Configs are compiled apart from being timed.
  bool bundles() const { return compiles_only && merges; }
  // How many processes for one config each may compile at once for a GPU.
  size_t wave_size() const;

  const pb::Job& job;
  std::unique_ptr<Driver> driver;
  Costs costs;
  Trust compiles_only;           // The driver makes a bundle of one config,
  Trust merges{true};            // and times one that was put together from several.
  Trust waves{true};             // Its processes can wait for each other.
  std::vector<Task> tasks;       // By problem.
  std::vector<DeviceInfo> gpus;  // By placement.
  std::vector<Placement> placements;
  Status lack;              // Why there are none.
  std::string fingerprint;  // Of the tools.

  std::mutex mutex;
  // The trials that passed verification, and whether they had a reference. Guarded by mutex.
  absl::flat_hash_map<uint64_t, bool> passed;
};

}  // namespace winnow::rocmlir
