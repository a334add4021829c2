#pragma once

#include "reports/job_view.h"

namespace winnow {

// One JSON line for each config that the job would run: allowed, listed and in its shard. A line
// maps the parameters to their values; with several problems it is {"problem": ..., "config": ...}.
Status WriteSpace(const pb::Job& job, const Sink& sink);

// How many lines that is.
StatusOr<uint64_t> CountSpace(const pb::Job& job);

}  // namespace winnow
