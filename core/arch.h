#pragma once

#include <string_view>

namespace winnow {

// Whether a device's `arch` ("gfx1201", "gfx942:sramecc+:xnack-") is one that `wanted` asks for:
// the same in full, the same chip, or a family such as "gfx12". Letter case does not matter.
bool ArchMatches(std::string_view wanted, std::string_view arch);

}  // namespace winnow
