// What each way of driving the driver has cost so far, and so which to take next.
#pragma once

#include <mutex>
#include <optional>

#include "core/units.h"

namespace winnow::rocmlir {

// Of one job on one worker. Until something has been measured, a typical figure stands in for it.
// Thread-safe.
class Costs {
 public:
  // A batch of single configs has at most so many, and one of bundles has more.
  static constexpr size_t kMostSingles = 64;

  // A process that times a space compiles with so many threads. `full` is a config's full budget.
  Costs(size_t threads, Duration full) : threads_(threads), full_(full) {}

  // What a process for one config took beyond its budget: starting, and mostly compiling.
  void AddSingle(Duration overhead);
  // What a pass over a space took for each config, under the short budget.
  void AddSpace(Duration each);
  // How long a pass over bundles took to print its first result, and each further one.
  void AddBundles(Duration start, Duration each);

  // Whether to time the whole space in order to time `wanted` of its configs, and not each alone.
  bool PrefersSpace(size_t wanted, size_t size, bool thorough) const;
  // Whether the space is so small that full budgets for all cost less than timing some again.
  bool PrefersOneLook(size_t size) const;
  // How many configs a lease should have: if each gets a process, of which so many compile at once;
  // and if they are bundled.
  size_t SinglesBatch(size_t wave_size = 1) const;
  size_t BundlesBatch() const;

 private:
  Duration single() const;

  const size_t threads_;
  const Duration full_;
  mutable std::mutex mutex_;
  // Means that favour the latest. Guarded by mutex_.
  std::optional<Duration> single_;
  std::optional<Duration> in_space_;
  std::optional<Duration> start_;
  std::optional<Duration> in_bundle_;
};

}  // namespace winnow::rocmlir
