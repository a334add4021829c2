#pragma once

#include <span>
#include <string>
#include <string_view>

namespace winnow {

// The remedy for a name that is not among `known`: "did you mean 'TILE'?" if one is near, and
// otherwise "the choices are A, B, C".
std::string Suggestion(std::string_view unknown, std::span<const std::string> known);

}  // namespace winnow
