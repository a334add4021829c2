#include "core/scatter.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"

namespace winnow {
namespace {

constexpr size_t kMostLessons = 32;
constexpr size_t kFewestLessons = 5;  // From which anything can be called typical.
// Configs within this factor of the reference are taken to scatter as it does.
constexpr double kAlike = 1.5;
// Anything rarer than this is not worth another sample of every config.
constexpr double kRare = 0.995;
// The next config may be worse than any of the few seen.
constexpr double kExcessMargin = 1.5;
constexpr double kErrorMargin = 1.2;

// One measure of equal stretches of heats. The first stretch shows warm-up; the later ones are many
// more chances to see an outlier.
class Stretches {
 public:
  void Add(size_t stretch, double value) {
    if (stretch == values_.size()) values_.emplace_back();
    values_[stretch].push_back(value);
  }

  bool empty() const { return values_.empty(); }

  double Typical(size_t stretch) const {
    return values_[stretch].size() >= kFewestLessons ? Median(values_[stretch]) : 0;
  }

  // How far a first stretch may be from the typical, by `distance`.
  double Worst(double (*distance)(double)) const {
    std::vector<double> distances;
    for (size_t stretch = 0; stretch < values_.size(); ++stretch) {
      const double typical = Typical(stretch);
      for (const double value : values_[stretch]) distances.push_back(distance(value - typical));
    }
    const double first = std::ranges::max(std::span(distances).first(values_[0].size()));
    return std::max({0.0, first, Quantile(distances, kRare)});
  }

 private:
  std::vector<std::vector<double>> values_;  // By stretch, one for each heat.
};

}  // namespace

void Scatter::Learn(std::span<const double> samples_ns, double reference_ns) {
  const auto alike = [&](const Lesson& lesson) {
    return lesson.median_ns <= kAlike * reference_ns;
  };
  if (lessons_.size() == kMostLessons) {
    const auto unlike = std::ranges::find_if_not(lessons_, alike);
    lessons_.erase(unlike != lessons_.end() ? unlike : lessons_.begin());
  }
  lessons_.push_back({{samples_ns.begin(), samples_ns.end()}, Median(samples_ns)});

  std::vector<Lesson> fastest = lessons_;
  std::ranges::stable_sort(fastest, {}, &Lesson::median_ns);
  while (fastest.size() > kFewestLessons && !alike(fastest.back())) fastest.pop_back();
  for (size_t i = 0; i < kCheckpoints.size(); ++i) {
    starts_[i] = Fit(fastest, kCheckpoints[i], reference_ns);
  }
  std::vector<double> deviations;
  for (const auto& [samples, median_ns] : fastest) {
    for (const double sample : samples) deviations.push_back(std::abs(sample / median_ns - 1));
  }
  noise_ = Quantile(deviations, 0.5) / 0.6745;
}

Scatter::Start Scatter::Fit(std::span<const Lesson> lessons, size_t count, double reference_ns) {
  Stretches excess;
  Stretches error;
  for (const auto& [samples_ns, median_ns] : lessons) {
    // A delay is the same for a faster config, and a low clock costs it proportionally less.
    // Warm-up is some of each; a high clock is only the latter.
    const double scale = std::min(1.0, reference_ns / median_ns);
    for (size_t i = 0; (i + 1) * count <= samples_ns.size(); ++i) {
      const auto stretch = std::span(samples_ns).subspan(i * count, count);
      const double over_ns = std::ranges::min(stretch) - median_ns;
      excess.Add(i, over_ns * (over_ns > 0 ? std::sqrt(scale) : scale));
      error.Add(i, std::log(Median(stretch) / median_ns));
    }
  }
  if (excess.empty()) return {};
  const double worst_ns = excess.Worst([](double over) { return over; });
  return {.excess_ns = std::max(excess.Typical(0) + kExcessMargin * worst_ns,
                                kExcessMargin * excess.Typical(0)),
          .bias = std::exp(error.Typical(0)),
          .error = kErrorMargin * error.Worst([](double off) { return std::abs(off); })};
}

}  // namespace winnow
