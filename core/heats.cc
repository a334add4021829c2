#include "core/heats.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "core/allowance.h"
#include "core/reference.h"
#include "core/scatter.h"

namespace winnow {
namespace {

using std::chrono_literals::operator""s;

// How well the time of a config near the best must be known, as a fraction.
constexpr double kAccuracy = 0.02;
// A config that cannot beat the reference by this factor is left for the final to tell apart.
constexpr double kBetter = 0.995;

// A bias smaller than this is left in a config's time.
constexpr double kNegligibleBias = 0.01;
constexpr double kHopeless = 10;  // Times the reference; such a config is not insured.

// Until this many configs have shown how the card behaves, warm-up is assumed to be severe.
constexpr double kNovice = 8;
constexpr double kSevereWarmUp = 4;

// A heat this long teaches Scatter, and may end there if its samples are very expensive.
constexpr size_t kLongHeat = 7;
constexpr Duration kLongHeatTime = 5s;

// The reference is timed again at least this often, and sooner after a config within kCloseCall.
constexpr size_t kMostUnchecked = 64;
constexpr double kCloseCall = 2;
// A long heat whose median is this far above its minimum may have met a drift between two checks.
constexpr double kShaky = 1.06;

double Sum(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

class Heats::Rule {
 public:
  Rule(Card& card, bool early_stop) : card_(card), early_stop_(early_stop), reference_(card) {}

  void Suggest(Index leader) { suggested_ = leader; }

  HeatReport Run(Index config, bool thorough) {
    const std::optional<Index> suggested = std::exchange(suggested_, std::nullopt);
    if (early_stop_ && suggested && suggested != config && suggested != reference_.config()) {
      Measure(*suggested, false);
    }
    std::optional<Heat> heat = Measure(config, thorough || !early_stop_);
    if (!heat) return {};

    const double low_ns = heat->summary.min * (1 - heat->doubt);
    const bool shaky =
        heat->samples_ns.size() >= kLongHeat && kShaky * heat->summary.min < heat->summary.median;
    reference_.Watch(config, low_ns, shaky);
    close_call_ |= low_ns < kCloseCall * reference_.time_ns();
    if (allowance_.AffordsCheck(reference_.time_ns()) &&
        (close_call_ || reference_.unchecked() >= kMostUnchecked)) {
      const bool is_reference = config == reference_.config();
      Check();
      if (is_reference && !reference_.config()) return {};
    }
    return {.heats = {*std::move(heat)}};
  }

  HeatReport Close() {
    if (reference_.unchecked() > 0) Check();
    return {.redo = reference_.TakeSuspects(scatter_.noise())};
  }

  std::vector<Index> held() const {
    std::vector<Index> configs;
    if (reference_.config()) configs.push_back(*reference_.config());
    if (suggested_ && suggested_ != reference_.config()) configs.push_back(*suggested_);
    return configs;
  }

 private:
  // What the samples so far say of a config.
  enum class Standing { kUnsure, kFar, kNear, kChallenger };

  // Nothing if the config failed.
  std::optional<Heat> Measure(Index config, bool thorough) {
    Heat heat{.index = config};
    if (!Sample(heat, thorough)) return std::nullopt;
    std::vector<double> corrected_ns = heat.samples_ns;
    for (double& sample : corrected_ns) sample /= heat.bias;
    heat.summary = Summarize(corrected_ns);
    if (config != reference_.config() && heat.bias == 1 && Beats(heat)) {
      if (!Promote(heat)) return std::nullopt;
    } else if (reference_.config() && heat.samples_ns.size() == kFullBudget &&
               heat.summary.median < kCloseCall * reference_.time_ns()) {
      scatter_.Learn(heat.samples_ns, reference_.time_ns());
    }
    heat.verified = config == reference_.config() && reference_heat_.verified;
    heat.reference_ns = reference_.time_ns();
    heat.slowdown = reference_.slowdown();
    return heat;
  }

  // Samples until the rule is satisfied. False if the config failed.
  bool Sample(Heat& heat, bool thorough) {
    std::vector<double>& samples = heat.samples_ns;
    const Duration start = card_.spent();
    bool optional = false;
    bool ample = true;
    for (size_t checkpoint = thorough ? kCheckpoints.size() - 1 : 0;; ++checkpoint) {
      const int count = kCheckpoints[checkpoint];
      const size_t had = samples.size();
      if (!card_.Time(heat.index, count - static_cast<int>(had), samples)) return false;
      if (had == 0 && !samples.empty()) {
        allowance_.AddFirst(samples.front());
        ample = allowance_.ample();
      }
      if (had > 0) allowance_.Spend(Sum(std::span(samples).subspan(had)), optional);
      if (std::ssize(samples) < count) return Exhausted(heat);
      if (count == kFullBudget) return true;
      if (optional) continue;

      const Standing standing = Judge(samples, checkpoint, ample);
      optional = standing != Standing::kFar && standing != Standing::kChallenger &&
                 Estimate(samples, checkpoint) <= near_ns() && allowance_.AffordsLongHeat();
      const bool known = standing == Standing::kFar || standing == Standing::kNear;
      if (samples.size() >= kLongHeat && card_.spent() - start > kLongHeatTime) {
        heat.stopped_early = true;
        return true;
      }
      if (known && !optional && count >= Insured(samples.front())) {
        StopEarly(heat, checkpoint, standing);
        return true;
      }
    }
  }

  void StopEarly(Heat& heat, size_t checkpoint, Standing standing) const {
    heat.stopped_early = true;
    // Warm-up weighs less on slower configs, so its bias says nothing of those that are not near.
    const double bias = scatter_.at(checkpoint).bias;
    const bool near =
        standing != Standing::kFar && Estimate(heat.samples_ns, checkpoint) <= kNear * near_ns();
    if (bias < 1 - kNegligibleBias || (near && bias > 1 + kAccuracy)) heat.bias = bias;
    if (standing != Standing::kFar) return;
    const double fastest = std::ranges::min(heat.samples_ns) / heat.bias;
    heat.doubt = std::max(0.0, 1 - Optimistic(heat.samples_ns, checkpoint) / fastest);
  }

  // A recording has no more. If the config is the reference, its earlier heat took them.
  bool Exhausted(Heat& heat) const {
    if (heat.index == reference_.config() &&
        reference_heat_.samples_ns.size() > heat.samples_ns.size()) {
      heat.samples_ns = reference_heat_.samples_ns;
      heat.stopped_early = reference_heat_.stopped_early;
    }
    return !heat.samples_ns.empty();
  }

  double near_ns() const { return kNear * reference_.time_ns(); }

  int Insured(double first_ns) const {
    if (first_ns > kHopeless * reference_.time_ns()) return 1;
    return allowance_.Insured(first_ns, near_ns() + scatter_.at(0).excess_ns);
  }

  // The config's likely true time, if it is anywhere near the reference.
  double Estimate(std::span<const double> samples, size_t checkpoint) const {
    return Median(samples) / scatter_.at(checkpoint).bias;
  }

  // The least that it can be.
  double Optimistic(std::span<const double> samples, size_t checkpoint) const {
    const double fastest = std::ranges::min(samples);
    const double assumed =
        kSevereWarmUp * reference_.time_ns() * std::pow(kNovice / (kNovice + allowance_.seen()), 2);
    double excess = scatter_.at(checkpoint).excess_ns;
    excess = std::max(excess, std::min(excess, 0.0) + assumed / kCheckpoints[checkpoint]);
    // After warm-up, a second sample is the first to be trusted, and it may be an outlier.
    if (samples.size() == 2 && scatter_.at(0).bias > kShaky) {
      excess = std::max(excess, scatter_.at(0).excess_ns);
    }
    // Samples that are still falling may fall as far again.
    if (checkpoint > 0 &&
        kNear * samples.back() < std::ranges::min(samples.first(kCheckpoints[checkpoint - 1]))) {
      excess = std::max(excess, std::min(samples.front() - fastest, scatter_.at(0).excess_ns));
    }
    return fastest - excess;
  }

  // Unless the allowance is `ample`, only a config that may beat the reference is worth more.
  Standing Judge(std::span<const double> samples, size_t checkpoint, bool ample) const {
    if (!reference_.config()) return Standing::kChallenger;
    if (Optimistic(samples, checkpoint) > near_ns()) return Standing::kFar;

    const Scatter::Start& start = scatter_.at(checkpoint);
    const double estimate = Estimate(samples, checkpoint);
    // Disturbances only ever add time, so a config's own samples bound its median from below.
    const double own_low = std::max(MedianInterval(samples).low, std::ranges::min(samples));
    const double error = std::max(start.error, 1 - own_low / Median(samples));
    if (estimate * (1 - error * allowance_.left()) < kBetter * reference_.time_ns()) {
      return Standing::kChallenger;
    }
    if (!ample) return Standing::kNear;
    // A lone sample cannot show that it is an outlier.
    if (samples.size() == 1 && (estimate > near_ns() || allowance_.seen() < 4 * kNovice)) {
      return Standing::kUnsure;
    }
    // A time that needs no correction is worth a few more samples.
    const double bias = allowance_.plentiful() ? std::abs(start.bias - 1) : 0;
    return error + bias <= kAccuracy ? Standing::kNear : Standing::kUnsure;
  }

  // The card may only have become faster, so the reference is timed again before it gives way.
  bool Beats(const Heat& heat) {
    const auto faster = [&] {
      return !reference_.config() || heat.summary.median < kBetter * reference_.time_ns();
    };
    // An outlier can hide a drift from one check.
    for (int i = 0; i < 2 && faster(); ++i) Check();
    return faster();
  }

  // False if the config is wrong, or failed.
  bool Promote(const Heat& heat) {
    const Card::Verdict verdict = card_.Verify(heat.index);
    if (verdict == Card::Verdict::kFailed) return false;
    reference_heat_ = heat;
    reference_heat_.verified = verdict == Card::Verdict::kRight;
    scatter_.Learn(heat.samples_ns, heat.summary.median);
    reference_.Replace(heat.index, heat.summary.median, scatter_.noise());
    return reference_.config().has_value();
  }

  void Check() {
    allowance_.SpendOnCheck(reference_.Check(scatter_.noise(), scatter_.at(0).bias));
    close_call_ = false;
  }

  Card& card_;
  const bool early_stop_;
  Reference reference_;
  Heat reference_heat_;
  Scatter scatter_;
  std::optional<Index> suggested_;
  Allowance allowance_;
  bool close_call_ = false;  // Since the last check.
};

Heats::Heats(Card& card, bool early_stop) : rule_(std::make_unique<Rule>(card, early_stop)) {}
Heats::~Heats() = default;
void Heats::Suggest(Index leader) { rule_->Suggest(leader); }
HeatReport Heats::Run(Index config, bool thorough) { return rule_->Run(config, thorough); }
HeatReport Heats::Close() { return rule_->Close(); }
std::vector<Index> Heats::held() const { return rule_->held(); }

}  // namespace winnow
