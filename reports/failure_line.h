#pragma once

#include <string>

#include "core/space.h"
#include "reports/job_view.h"

namespace winnow {

// What to print as a case fails: its parameters and why, then the command that reproduces it.
// Safe for a terminal, and ends in a newline. Empty for a result that is not failing.
// `space` is the problem's, which is too costly to make for each failure.
std::string FailureLine(const pb::Job& job, size_t problem, const Space& space, Index index,
                        const pb::Result& result);

}  // namespace winnow
