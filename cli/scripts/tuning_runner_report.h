#pragma once

#include <string>

#include "backends/rocmlir/results.h"
#include "cli/scripts/tuning_runner_flags.h"

namespace winnow {

// Logs how a contest ended: a warning for each config that failed, and then the winner or the
// error. Returns the state to note for the problem, which is empty if it has a winner.
StatusOr<std::string> ReportEnded(const TuningRunnerFlags& flags, const rocmlir::Results& results,
                                  const pb::Contest& contest);

}  // namespace winnow
