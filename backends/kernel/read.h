// The two ways to write a kernel job, both described in docs/kernel-jobs.md. Each leaves a
// pb::Kernel in the job's work, and the kernel's name as its subject.
#pragma once

#include "backends/draft.h"
#include "backends/section.h"
#include "core/status.h"
#include "os/file.h"

namespace winnow {

// The [kernel] table of a TOML job file: a JobFormat's `read`.
Status ReadKernelTable(Section& table, Draft& draft);

// A whole job from a Kernel Tuner T1 file. If only its kernel cannot be used, the space is still
// read, and the reason is left in draft.unrunnable.
Status ReadT1File(const Path& path, Draft& draft);

}  // namespace winnow
