#pragma once

#include <string>
#include <vector>

#include "reports/failure_groups.h"
#include "reports/job_view.h"
#include "reports/table.h"

namespace winnow {

// What a summary tells a person, before it is laid out as text or Markdown. All of it is printable.
struct Overview {
  std::string state;
  std::vector<std::string> facts;  // Counts, times, the device, an error, what it waits for.
  Table winners;                   // Empty for a sweep.
  std::vector<std::string> notes;  // On the table: its flags, and wrong would-be winners.
  pb::FailureGroups failures;
  std::vector<std::string> findings;  // Only of a job that is done.
};

StatusOr<Overview> OverviewOf(const JobView& view);

}  // namespace winnow
