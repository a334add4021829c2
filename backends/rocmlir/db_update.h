#pragma once

#include <string>
#include <string_view>

#include "core/status.h"
#include "os/file.h"

namespace winnow::rocmlir {

// A KeepRows for rocMLIR's tuning DB; see backends/description.h. The lines that stay are not
// changed, and come first, since a reader takes the last row for a problem.
StatusOr<size_t> KeepDbRows(std::string_view old, const Path& path, std::string& text);

}  // namespace winnow::rocmlir
