#include "core/gate.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace winnow {
namespace {

using enum Judgement::Verdict;

constexpr size_t kRemembered = 30;
constexpr size_t kUsualNights = 9;
constexpr size_t kLastingNights = 3;  // So many fast ones in a row are an improvement.

constexpr size_t kFewestRepeats = 3;  // Two finals cannot tell which of them is the odd one.
constexpr size_t kMostFirstFinals = 8;
// Shares of the threshold: how far from the usual time a lone final may be, and how well a night's
// time must be known to pass.
constexpr double kUnremarkable = 0.6;
constexpr double kPrecision = 0.4;
// Standard errors by which a regression is over the limit: to end the night, and once it must end.
constexpr double kSure = 2;
constexpr double kLikely = 1.5;
constexpr double kWanderKept = 0.9;  // By each night that shows less.

struct Estimate {
  double value = 0;
  double deviation = 0;  // Of one final, as a fraction.
};

// The mean without the highest and the lowest eighth, or from four values on at least one of each.
// A median would jump between the two speeds that some kernels have.
Estimate TrimmedMean(std::vector<double> values) {
  const size_t count = values.size();
  const size_t cut = count < 4 ? 0 : std::max<size_t>(1, count / 8);
  std::ranges::sort(values);
  const auto middle = std::span(values).subspan(cut, count - 2 * cut);
  const double mean = Summarize(middle).mean;
  if (middle.size() < kFewestRepeats) return {mean, Summarize(values).deviation / mean};
  for (double& value : values) value = std::clamp(value, middle.front(), middle.back());
  return {mean, Summarize(values).deviation * static_cast<double>(count) /
                    static_cast<double>(middle.size()) / mean};
}

std::span<const double> Latest(std::span<const double> values, size_t most) {
  return values.last(std::min(most, values.size()));
}

// How much slower than usual a night may be by the history alone, as a fraction. It goes by the
// steps between nights, so that an improvement is not taken for noise.
double LimitOfHistory(std::span<const double> times) {
  constexpr double kMedianStep = 0.954;  // Of a normal distribution, in deviations.
  constexpr double kRiseMargin = 1.6;
  std::vector<double> steps;
  for (size_t night = 1; night < times.size(); ++night) {
    steps.push_back(times[night] / times[night - 1] - 1);
  }
  if (steps.empty()) return 0;
  // Real cards have rare moods that no deviation tells of. One rise alone may be a change undone.
  std::ranges::sort(steps, std::greater());
  const double mood = steps.size() > 1 ? steps[1] : 0;
  for (double& step : steps) step = std::abs(step);
  return std::max(2 * Median(steps) / kMedianStep, kRiseMargin * mood);
}

// The same by a final's samples, from their fast side, where there are no outliers. They are
// trusted to average out only as far as the history has shown that they do.
double LimitOfSamples(const Summary& summary, double nights) {
  constexpr double kErrorOfMedian = 1.25;
  const double deviation = (1 - summary.min / summary.median) / 2;
  return 2 * kErrorOfMedian * deviation /
         std::clamp(std::sqrt(summary.count), 1.0, (1 + nights) / 2);
}

double UsualTime(const Normal& normal, double limit) {
  const double usual_ns = std::min(Median(Latest(normal.times_ns, kUsualNights)),
                                   std::ranges::max(Latest(normal.times_ns, kLastingNights)));
  // Steps that are each too small to count must not add up unseen.
  return normal.best_ns > 0 ? std::min(usual_ns, normal.best_ns * (1 + limit / 2)) : usual_ns;
}

// Takes a change out of each time whose control changed as much, and by more than the two have
// drifted apart on other nights. A control that moves alone, as after an upgrade, excuses nothing.
void TakeOutPace(const Normal& normal, std::span<const double> controls_ns, double usual_ns,
                 double threshold, std::vector<double>& times_ns) {
  std::vector<double> ratios = normal.controls_ns;
  if (ratios.empty()) return;
  std::ranges::transform(Latest(normal.times_ns, ratios.size()), ratios, ratios.begin(),
                         std::divides());
  const double noise = std::max(threshold / 2, LimitOfHistory(ratios));
  const double usual_control_ns = Median(Latest(normal.controls_ns, kLastingNights));
  for (size_t final = 0; final < controls_ns.size(); ++final) {
    const double pace = controls_ns[final] / usual_control_ns;
    const double own = times_ns[final] / pace / usual_ns;
    if (std::abs(pace - 1) > noise && std::abs(own - 1) <= threshold) times_ns[final] /= pace;
  }
}

// All but the verdict.
Judgement Describe(std::span<const Summary> tonight, const std::vector<double>& times_ns,
                   std::span<const double> controls_ns) {
  const Estimate time = TrimmedMean(times_ns);
  const auto distance = [&](const Summary& final) { return std::abs(final.median - time.value); };
  return {.time_ns = time.value,
          .control_ns =
              controls_ns.empty() ? 0 : TrimmedMean({controls_ns.begin(), controls_ns.end()}).value,
          .typical = static_cast<size_t>(std::ranges::min_element(tonight, {}, distance) -
                                         tonight.begin()),
          .wander = time.deviation};
}

}  // namespace

Judgement JudgeNight(const Normal& normal, std::span<const Summary> tonight, double threshold,
                     std::span<const double> controls_ns) {
  const size_t finals = tonight.size();
  std::vector<double> times_ns(finals);
  std::ranges::transform(tonight, times_ns.begin(), &Summary::median);
  Judgement judgement = Describe(tonight, times_ns, controls_ns);
  if (normal.times_ns.empty()) {
    // A lucky first night would make regressions of all that follow.
    const bool known = finals < kFewestRepeats
                           ? LimitOfSamples(tonight[0], 1) <= threshold
                           : judgement.wander / std::sqrt(finals) <= kPrecision * threshold;
    judgement.settled = known || finals >= kMostFirstFinals;
    return judgement;
  }

  // A short history knows neither the usual time nor the noise well.
  const auto nights = static_cast<double>(normal.times_ns.size());
  double limit = (1 + 0.5 / nights) * std::max({threshold, LimitOfHistory(normal.times_ns),
                                                LimitOfSamples(tonight[0], nights)});
  const double usual_ns = UsualTime(normal, limit);
  TakeOutPace(normal, controls_ns, usual_ns, threshold, times_ns);
  const Estimate paced = TrimmedMean(times_ns);
  judgement.pace = judgement.time_ns / paced.value;
  judgement.usual_ns = usual_ns * judgement.pace;
  const double wander = std::max(paced.deviation, normal.wander);
  judgement.wander =
      finals < kFewestRepeats ? normal.wander : std::lerp(paced.deviation, wander, kWanderKept);
  // What a final can do, a whole night may, and the first few nights may have.
  judgement.limit = limit = std::max(limit, wander * std::max(0.75, 3 / (1 + nights)));

  const double change = paced.value / usual_ns - 1;
  const double error = wander / std::sqrt(finals);
  const auto slow = [&](double time_ns) { return time_ns > usual_ns * (1 + limit); };
  const bool precise = error <= kPrecision * threshold;
  if (change - kLikely * error > limit) {
    judgement.verdict = kSlower;
    judgement.settled = finals >= kFewestRepeats && change - kSure * error > limit &&
                        std::ranges::all_of(times_ns, slow);
  } else {
    const bool faster = paced.value * (1 + limit) < usual_ns;
    judgement.verdict = faster ? kFaster : slow(times_ns[0]) ? kCleared : kSteady;
    // A night that is only fast is measured again too, or the history would be all its luck.
    judgement.settled = precise && (finals == 1 ? std::abs(change) <= kUnremarkable * threshold
                                                : finals >= kFewestRepeats && change <= limit);
  }
  judgement.settled |= finals >= kMostFinalsOfANight;
  return judgement;
}

Normal NormalAfter(Normal normal, const Judgement& judgement, bool accept) {
  const double time_ns = judgement.time_ns / judgement.pace;
  normal.wander = judgement.wander;
  if (judgement.verdict == kSlower) {
    if (!accept) return normal;
    // The level moves, and what is known of the noise is kept.
    const double ratio = time_ns / std::min(Median(Latest(normal.times_ns, kUsualNights)),
                                            Median(Latest(normal.times_ns, kLastingNights)));
    for (double& earlier_ns : normal.times_ns) earlier_ns *= ratio;
    normal.best_ns = 0;
  }
  const auto remember = [](std::vector<double>& values, double value) {
    values.push_back(value);
    if (values.size() > kRemembered) values.erase(values.begin());
  };
  remember(normal.times_ns, time_ns);
  remember(normal.controls_ns, judgement.control_ns / judgement.pace);
  if (judgement.control_ns == 0) normal.controls_ns.clear();
  if (normal.times_ns.size() >= kUsualNights) {
    const double usual_ns = Median(Latest(normal.times_ns, kUsualNights));
    if (normal.best_ns == 0 || usual_ns < normal.best_ns) normal.best_ns = usual_ns;
  }
  return normal;
}

}  // namespace winnow
