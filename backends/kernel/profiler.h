// Runs one config under the job's profiler. A profiler starts the program that it watches and
// writes its files when that exits, so this takes a process of its own and not the runner.
#pragma once

#include <stop_token>
#include <string>

#include "backends/backend.h"
#include "backends/kernel/kernel.pb.h"
#include "backends/kernel/runner.pb.h"
#include "device/discovery.h"

namespace winnow {

// Fails if this machine lacks the profiler, so that it is known before any tuning.
Status CheckProfiler(const pb::Kernel::Profiler& profiler, const Tools& tools);

// An archive of the files that the profiler wrote to its working directory, and of a log with what
// it printed and how it ended. A profiler that fails is no error: the log tells of it.
StatusOr<std::string> RunProfiler(const pb::Kernel::Profiler& profiler, const DeviceInfo& device,
                                  const Workspace& workspace, pb::ProfiledRun run,
                                  const std::stop_token& stop);

// In the process under the profiler. It launches no kernel but the config's.
Status LaunchProfiled(const Path& file);

}  // namespace winnow
