// Jobs that run commands, as docs/command-jobs.md describes them.
#pragma once

#include <memory>

#include "backends/backend.h"
#include "backends/draft.h"
#include "backends/section.h"
#include "core/status.h"

namespace winnow {

// Reads a job file's [command] table.
Status ReadCommandTable(Section& table, Draft& draft);

// Loads no GPU runtime, even in a child, unless the job asks for a GPU. RunRole must have been
// given DeviceRoles().
StatusOr<std::unique_ptr<Workload>> OpenCommand(const pb::Job& job, const Workspace& workspace);

}  // namespace winnow
