#pragma once

#include <string>
#include <vector>

#include "proto/job.pb.h"
#include "proto/records.pb.h"

namespace winnow {

// What a job that has ended found, a line for each. Any at all means exit status 1.
//
// A tune finds problems without a winner. A sweep finds failing and flaky cases, timeouts over the
// tolerated rate, and that nothing passed; a shard leaves the last two to the merge.
std::vector<std::string> Findings(const pb::Job& job, const pb::JobStatus& status);

// Two of those judgements of a sweep.
bool HasTooManyTimeouts(const pb::Job& job, const pb::Tally& tally);
bool PassedNothing(const pb::Job& job, const pb::Tally& tally);

}  // namespace winnow
