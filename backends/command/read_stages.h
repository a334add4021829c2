#pragma once

#include <span>
#include <string>
#include <vector>

#include "backends/command/command.pb.h"
#include "backends/draft.h"
#include "backends/section.h"
#include "core/status.h"

namespace winnow::command {

// The keys of a [command] table that ReadStages reads.
std::vector<std::string> StageKeys();

// Adds the stages to `work`, whose environment is already read, as are the draft's files.
Status ReadStages(const Section& table, const Draft& draft, pb::CommandWork& work);

}  // namespace winnow::command
