#pragma once

#include "backends/draft.h"
#include "backends/section.h"

namespace winnow::rocmlir {

// The [rocmlir] table; see docs/rocmlir.md.
Status ReadRocmlirTable(Section& table, Draft& draft);

}  // namespace winnow::rocmlir
