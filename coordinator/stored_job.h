// What is committed of a job. Any thread may read it.
#pragma once

#include <memory>
#include <stop_token>

#include "coordinator/coordinator.h"
#include "reports/job_view.h"

namespace winnow {

// Adds the job and its contests to a description that has its status.
Status Describe(Store& store, pb::Description& description);

// `status` has no contests. Reading results fails once a stop is requested.
StatusOr<std::unique_ptr<JobView>> StoredJob(Coordinator& coordinator, pb::JobStatus status,
                                             std::stop_token stop);

// A large job's results are read for this only once, after it has ended, and the answer is stored.
// Until then, only its first failures are.
StatusOr<pb::FailureGroups> FailuresOf(Coordinator& coordinator, uint64_t job,
                                       std::stop_token stop);

}  // namespace winnow
