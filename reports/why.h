#pragma once

#include <string_view>

#include "reports/job_view.h"

namespace winnow {

// In words, what became of the job or why it waits; or, given a `config` (reports/config_text.h),
// what became of that. An empty `problem` means every problem.
Status WriteWhy(const JobView& view, std::string_view problem, std::string_view config,
                const Sink& sink);

// The same as {"job": "7", "why": [lines]}.
Status WriteWhyJson(const JobView& view, std::string_view problem, std::string_view config,
                    const Sink& sink);

}  // namespace winnow
