// Every sample of an attempt, in order and in a few bits each. docs/timing.md has the layout.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"

namespace winnow {

inline constexpr size_t kMostSamples = size_t{1} << 20;

// Whole nanoseconds, up to an hour, come back exactly. Other samples come back to within a
// picosecond plus the precision of a float, which is how GPU runtimes report them. Samples must be
// finite and not negative, and at most kMostSamples.
std::string EncodeSamples(std::span<const double> samples_ns);
StatusOr<std::vector<double>> DecodeSamples(std::string_view bytes);

}  // namespace winnow
