#pragma once

#include <string>
#include <string_view>

#include "core/status.h"
#include "os/file.h"

namespace winnow {

// A KeepRows for winnow's JSON; see backends/description.h.
StatusOr<size_t> KeepJsonRows(std::string_view old, const Path& path, std::string& text);

}  // namespace winnow
