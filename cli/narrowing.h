// Ways to run only a part of a job.
#pragma once

#include <string>

#include "core/status.h"
#include "proto/job.pb.h"
#include "reports/job_view.h"

namespace winnow {

// `--problem` and `--config`; an empty one narrows nothing.
Status NarrowTo(const std::string& problem, const std::string& config, pb::Job& job);

// `--shard I/N`
Status NarrowToShard(const std::string& shard, pb::Options& options);

// Keeps the cases that failed in an earlier job, matched by their values. Bad input if there are
// none.
Status NarrowToFailures(const JobView& earlier, pb::Job& job);

}  // namespace winnow
