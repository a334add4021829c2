#pragma once

#include "reports/job_view.h"

namespace winnow::fuzz {

// To nowhere. A report may fail.
void WriteEveryReport(const JobView& view);

}  // namespace winnow::fuzz
