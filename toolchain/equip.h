#pragma once

#include "proto/job.pb.h"
#include "toolchain/tool_cache.h"
#include "toolchain/tools.h"

namespace winnow {

// Fetches a job's tool directory, or finds it where the job says and compares its fingerprint. A
// failure is this worker's reason to refuse the job.
StatusOr<Tools> Equip(const pb::Job& job, ToolCache& cache, const ToolRequest& request);

// Runs the job's check, or with none its wrapper, in the directory of the job's files.
Status PassKnownGoodCase(const pb::Job& job, const Tools& tools, const Path& files,
                         const Path& scratch, const std::stop_token& stop);

}  // namespace winnow
