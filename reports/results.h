#pragma once

#include "reports/job_view.h"

namespace winnow {

struct ResultsOptions {
  bool samples = false;  // Every sample too; bad input unless the job has full measurements.
  bool only_failing = false;
};

// One JSON line for each candidate that has an outcome.
Status WriteResults(const JobView& view, const ResultsOptions& options, const Sink& sink);

}  // namespace winnow
