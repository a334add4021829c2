// How a user names a problem and a config: `--problem NAME --config 'A=1 B="two words"'`.
#pragma once

#include <string>
#include <string_view>

#include "core/space.h"
#include "core/status.h"
#include "core/units.h"
#include "core/value.h"
#include "proto/job.pb.h"

namespace winnow {

// One printable line that FindConfig reads back as exactly this config.
std::string ConfigText(const Bindings& config);
// One value of it.
std::string ValueText(const Value& value);

// The problem's position. An empty name means the job's only problem.
StatusOr<size_t> FindProblem(const pb::Job& job, std::string_view name);

// The config's index in the problem's space, whether or not the constraints allow it. Parameters
// come in any order, and one that has a single value may be left out. So may any that the others
// settle in an explicit list.
StatusOr<Index> FindConfig(const pb::Job& job, size_t problem, std::string_view text);
// The same for a job whose space is listed, where any value may be right and the name is optional.
Bindings ListedConfig(const pb::Job& job, std::string_view text);
StatusOr<Index> FindConfig(const Space& space, std::string_view text);

// The printable shell command that runs just this config. Empty for a job with no job file.
std::string ReproduceCommand(const pb::Job& job, size_t problem, const Bindings& config);

}  // namespace winnow
