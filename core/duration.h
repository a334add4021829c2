#pragma once

#include <string_view>

#include "core/status.h"
#include "core/units.h"

namespace winnow {

// "30s", "10m", "1.5h", "250ms", "1h30m", "7d". It must have a unit, and be above zero and at most
// ten years.
StatusOr<Duration> ParseDuration(std::string_view text);

}  // namespace winnow
