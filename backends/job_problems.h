#pragma once

#include "backends/section.h"
#include "core/status.h"
#include "proto/job.pb.h"

namespace winnow {

// Adds the problems under the key "problems" of `top`: tables, or the name of a sheet. Without
// that key there is one, named as the job. All have the same variables in the same order, and
// distinct names. The job must already have its name and parameters.
Status ReadProblems(const Section& top, pb::Job& job);

}  // namespace winnow
