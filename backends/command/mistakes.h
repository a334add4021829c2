#pragma once

#include "backends/command/command.pb.h"
#include "backends/draft.h"
#include "core/status.h"
#include "os/file.h"
#include "process/launcher.h"

namespace winnow::command {

// Refuses a command that cannot mean what it says: one that expects a shell, or the files in
// `directory`, which is the job file's. `work` has the environment and the stages before this one.
Status CheckCommand(const Argv& command, const Path& directory, const Draft& draft,
                    const pb::CommandWork& work);

}  // namespace winnow::command
