// What every reader of a job does with its parameters and constraints.
#pragma once

#include <string>
#include <vector>

#include "core/series.h"
#include "core/status.h"
#include "core/value.h"
#include "proto/job.pb.h"

namespace winnow {

// The values of an expression such as "range(1, 9)".
StatusOr<Series> ListValues(const std::string& expression);

// A value that is listed twice counts once.
Status AddParameter(const std::string& name, const Series& values, pb::Job& job);

// The job must already have its parameters and problems.
Status AddConstraint(const std::string& text, pb::Job& job);

// For each problem, its first allowed config followed by its variables; nothing for a problem that
// has none near the start. It takes milliseconds, and finds most faulty constraints.
StatusOr<std::vector<Bindings>> FirstConfigs(const pb::Job& job);

}  // namespace winnow
