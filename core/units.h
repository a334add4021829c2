#pragma once

#include <chrono>
#include <cstdint>

namespace winnow {

// Deadlines and time spent. Samples are plain nanoseconds in a double, named `*_ns`.
using Duration = std::chrono::nanoseconds;

// A config's position in the raw product of its space. It means nothing outside one job.
using Index = uint64_t;

inline double Seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace winnow
