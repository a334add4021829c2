#pragma once

#include <cstdint>
#include <span>

namespace winnow {

// Times are stored in whole picoseconds, up to 53 days.
uint64_t ToPicoseconds(double ns);
inline double ToNanoseconds(uint64_t ps) { return static_cast<double>(ps) / 1000; }

// A config's time is its median. All in nanoseconds.
struct Summary {
  uint32_t count = 0;
  double min = 0;
  double median = 0;
  double mean = 0;
  double max = 0;
  double deviation = 0;  // The sample standard deviation; 0 for a lone sample.
};

// All zero if there are no samples.
Summary Summarize(std::span<const double> samples_ns);

// These two need at least one value. A quantile between two values is interpolated.
double Quantile(std::span<const double> values, double fraction);
inline double Median(std::span<const double> values) { return Quantile(values, 0.5); }

struct Interval {
  double low = 0;
  double high = 0;
};

// Holds the median of the distribution behind independent `values` at least 95 times in 100,
// whatever its shape. Fewer than six values cannot promise that, and give infinite bounds.
Interval MedianInterval(std::span<const double> values);

}  // namespace winnow
