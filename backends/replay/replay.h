// A job whose device is a recording of an earlier tuning run.
#pragma once

#include <memory>

#include "backends/backend.h"
#include "backends/draft.h"
#include "core/status.h"
#include "os/file.h"

namespace winnow {

// Reads T4 results or a Kernel Tuner cache file (open or closed), gzipped or not. The job has one
// problem, and a row for each recorded config.
Status ReadRecording(const Path& path, Draft& draft);

// Each config gives its samples in their recorded order, whichever trial asks.
StatusOr<std::unique_ptr<Workload>> OpenReplay(const pb::Job& job, const Workspace& workspace);

}  // namespace winnow
