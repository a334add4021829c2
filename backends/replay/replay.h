// A job whose device is a recording of an earlier tuning run.
#pragma once

#include <memory>

#include "backends/backend.h"
#include "backends/draft.h"
#include "core/status.h"
#include "os/file.h"

namespace winnow {

inline constexpr const char* kRecordingFile = "recording";  // Among the job's files.

// Reads T4 results or a Kernel Tuner cache file (open or closed), gzipped or not. The job has one
// problem, and a row for each recorded config.
Status ReadRecording(const Path& path, Draft& draft);

// Each trial plays its config's samples from the first, in their recorded order, and gives none
// once they run out. So a final needs new trials, and pays for its samples again.
StatusOr<std::unique_ptr<Workload>> OpenReplay(const pb::Job& job, const Workspace& workspace);

}  // namespace winnow
