// A job at a glance, running or ended: what tune, sweep, replay, wait, merge and status print.
#pragma once

#include <span>

#include "reports/job_view.h"

namespace winnow {

// The state and counts, a tune's table of winners, the failures by signature, and the findings.
Status WriteSummaryText(const JobView& view, const Sink& sink);

// The one object of the command-line contract, on one line. Of a tune, it reads no results.
Status WriteSummaryJson(const JobView& view, const Sink& sink);

// What `--detach --json` prints: "job", "name" and "state".
Status WriteSubmittedJson(const pb::JobRecord& record, const Sink& sink);

// A table with a row for each job, or an object with the array "jobs". Contests are not needed.
Status WriteJobListText(std::span<const pb::JobStatus> jobs, const Sink& sink);
Status WriteJobListJson(std::span<const pb::JobStatus> jobs, const Sink& sink);

}  // namespace winnow
