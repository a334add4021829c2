#pragma once

#include <string>

#include "reports/job_view.h"

namespace winnow {

// What to print as a case fails: its parameters and why, then the command that reproduces it.
// Safe for a terminal, and ends in a newline. Empty for a result that is not failing.
StatusOr<std::string> FailureLine(const pb::Job& job, size_t problem, Index index,
                                  const pb::Result& result);

}  // namespace winnow
