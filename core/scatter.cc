#include "core/scatter.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"

namespace winnow {
namespace {

constexpr size_t kMostLessons = 32;
constexpr size_t kFewestLessons = 4;
// Configs within this factor of the reference are taken to scatter as it does.
constexpr double kAlike = 1.5;
// Anything rarer than this is not worth another sample of every config.
constexpr double kRare = 0.995;
// The next config may be worse than any of the few seen.
constexpr double kExcessMargin = 1.5;
constexpr double kErrorMargin = 1.2;

// The worst of the starts of heats, which show warm-up, or of nearly all later stretches of the
// same length, which show outliers and trends.
class Worst {
 public:
  void Add(bool start, double value) {
    if (start) start_ = std::max(start_, value);
    all_.push_back(value);
  }
  bool empty() const { return all_.empty(); }
  double value() const { return std::max(start_, Quantile(all_, kRare)); }

 private:
  double start_ = 0;
  std::vector<double> all_;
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
  Fit(fastest, reference_ns);
}

void Scatter::Fit(std::span<const Lesson> lessons, double reference_ns) {
  for (size_t checkpoint = 0; checkpoint < kCheckpoints.size(); ++checkpoint) {
    const size_t count = kCheckpoints[checkpoint];
    Worst excess;
    Worst error;
    for (const auto& [samples_ns, median_ns] : lessons) {
      // A delay is the same for a faster config, and a low clock costs it proportionally less.
      // Warm-up is some of each.
      const double scale = std::sqrt(std::min(1.0, reference_ns / median_ns));
      for (size_t from = 0; from + count <= samples_ns.size(); from += count) {
        const auto stretch = std::span(samples_ns).subspan(from, count);
        excess.Add(from == 0, (std::ranges::min(stretch) - median_ns) * scale);
        error.Add(from == 0, std::abs(Median(stretch) / median_ns - 1));
      }
    }
    excess_ns_[checkpoint] = excess.empty() ? 0 : kExcessMargin * excess.value();
    error_[checkpoint] = error.empty() ? 0 : kErrorMargin * error.value();
  }

  std::vector<double> deviations;
  for (const auto& [samples_ns, median_ns] : lessons) {
    for (const double sample : samples_ns) deviations.push_back(std::abs(sample / median_ns - 1));
  }
  noise_ = Quantile(deviations, 0.68);
}

}  // namespace winnow
