#pragma once

#include "backends/draft.h"
#include "backends/section.h"

namespace winnow {

// Reads the job file's [toolchain] table, if it has one. It reads no file of a tool directory:
// that waits until the job is submitted.
Status ReadToolchain(const Section& top, Draft& draft);

}  // namespace winnow
