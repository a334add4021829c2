#pragma once

#include <optional>
#include <string>

#include "reports/job_view.h"

namespace winnow {

// What is behind JobView::Failures. It reads the failures and then the passes, in constant memory,
// and nothing if none failed. With `most`, it reads only so many failures.
StatusOr<pb::FailureGroups> GroupFailures(const JobView& view, std::optional<uint64_t> most = {});

// "all have TILE=64, which no passing case has"; empty if nothing sets the group apart.
std::string SharedText(const pb::Job& job, const pb::FailureGroup& group);
// "12 cases failed in other ways"; empty if none did.
std::string OthersText(const pb::Job& job, const pb::FailureGroups& groups);

}  // namespace winnow
