#include "core/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace winnow {
namespace {

std::vector<double> Sorted(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return sorted;
}

}  // namespace

uint64_t ToPicoseconds(double ns) { return std::llround(std::clamp(ns * 1000, 0.0, 0x1p62)); }

Summary Summarize(std::span<const double> samples_ns) {
  if (samples_ns.empty()) return {};
  const auto count = static_cast<uint32_t>(samples_ns.size());
  const auto [min, max] = std::ranges::minmax(samples_ns);
  const double mean = std::accumulate(samples_ns.begin(), samples_ns.end(), 0.0) / count;
  double squares = 0;
  for (const double sample : samples_ns) squares += (sample - mean) * (sample - mean);
  return {.count = count,
          .min = min,
          .median = Median(samples_ns),
          .mean = mean,
          .max = max,
          .deviation = count > 1 ? std::sqrt(squares / (count - 1)) : 0};
}

double Quantile(std::span<const double> values, double fraction) {
  const std::vector<double> sorted = Sorted(values);
  const double position = fraction * static_cast<double>(sorted.size() - 1);
  const double below = std::floor(position);
  return std::lerp(sorted[static_cast<size_t>(below)],
                   sorted[static_cast<size_t>(std::ceil(position))], position - below);
}

Interval MedianInterval(std::span<const double> values) {
  // The number of values below the median is binomial. Leave out as many at each end as keeps
  // the chance that the median lies beyond that end within 2.5%.
  const size_t count = values.size();
  double log_chance = -static_cast<double>(count) * std::log(2.0);
  double tail = std::exp(log_chance);
  size_t rank = 0;
  while (tail <= 0.025) {
    log_chance += std::log(static_cast<double>(count - rank) / static_cast<double>(rank + 1));
    tail += std::exp(log_chance);
    ++rank;
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (rank == 0) return {-kInfinity, kInfinity};
  const std::vector<double> sorted = Sorted(values);
  return {sorted[rank - 1], sorted[count - rank]};
}

}  // namespace winnow
