#include "backends/rocmlir/reading.h"

#include <charconv>
#include <cmath>

#include "core/statistics.h"

namespace winnow::rocmlir {
namespace {

std::optional<double> ParseTime(std::string_view text) {
  constexpr double kLongest = 1e15;  // Days, even in nanoseconds.
  double time = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), time);
  if (error != std::errc() || end != text.end() || !(time >= 0 && time < kLongest)) return {};
  return time;
}

// None unless the field is a list of times. The old timing method puts an object there.
std::vector<double> ParseSamples(std::string_view field) {
  std::vector<double> samples;
  if (!field.starts_with('[') || !field.ends_with(']')) return {};
  for (size_t start = 1, end = 0; start < field.size(); start = end + 1) {
    end = field.find_first_of(",]", start);
    const std::optional<double> sample = ParseTime(field.substr(start, end - start));
    if (!sample) return {};
    samples.push_back(*sample);
  }
  return samples;
}

}  // namespace

std::optional<Reading> ParseReading(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \r") + 1);
  const size_t first = line.find('\t');
  if (first == 0 || first == line.npos) return {};
  Reading reading{.config = std::string(line.substr(0, first))};
  const std::string_view result = line.substr(line.rfind('\t') + 1);
  if (result == "N/A") return reading;
  const double time_ns = ParseTime(result).value_or(0);
  if (time_ns == 0) return {};

  line.remove_prefix(first + 1);
  reading.samples_ns = ParseSamples(line.substr(0, line.find('\t')));
  // Versions differ in the samples' unit, and the result, which is their median, tells which.
  const double median = reading.samples_ns.empty() ? 0 : Median(reading.samples_ns);
  for (const double unit_ns : {1e6, 1.0}) {
    if (std::abs(median * unit_ns / time_ns - 1) > 0.001) continue;
    for (double& sample : reading.samples_ns) sample *= unit_ns;
    return reading;
  }
  reading.samples_ns = {time_ns};
  return reading;
}

}  // namespace winnow::rocmlir
