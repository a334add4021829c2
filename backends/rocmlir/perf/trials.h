// The ways of timing that a bench of rocMLIR has besides the tuning driver.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include "backends/rocmlir/rig.h"

namespace winnow::rocmlir {

// Compiles once, and runs that under rocprofv3 for each sample. An empty `perf_config` leaves the
// choice to the compiler. With a `function`, it is that of the task's module, with all that is
// fused to it. The profiler cannot read counters on every chip: once it has failed to, `counts` is
// cleared, and it is not asked again.
std::unique_ptr<Trial> ProfiledTrial(Rig& rig, size_t problem, size_t placement,
                                     std::string perf_config, std::string function,
                                     std::atomic<bool>& counts);

// Runs the library's own driver for each sample, and takes the time that it prints.
std::unique_ptr<Trial> LibraryTrial(Rig& rig, size_t problem, size_t placement,
                                    std::string_view library);

}  // namespace winnow::rocmlir
