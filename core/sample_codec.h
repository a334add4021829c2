// Every sample of an attempt, in order and in a few bits each. docs/timing.md has the layout.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"

namespace winnow {

// Samples come back to the picosecond, which is finer than any timer, even over a batch of
// launches. They must be finite and not negative.
std::string EncodeSamples(std::span<const double> samples_ns);
StatusOr<std::vector<double>> DecodeSamples(std::string_view bytes);

}  // namespace winnow
