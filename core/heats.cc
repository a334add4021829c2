#include "core/heats.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "core/reference.h"
#include "core/scatter.h"

namespace winnow {
namespace {

using std::chrono_literals::operator""s;

// How well the time of a config near the best must be known, as a fraction.
constexpr double kAccuracy = 0.02;
// A config that cannot beat the reference by this factor is left for the final to tell apart.
constexpr double kBetter = 0.995;

// Shares of the floor (the sum of all first samples) that are spent on knowing more than one sample
// can tell: on long heats of configs near the best, and on timing the reference again.
constexpr double kLongHeatShare = 0.05;
constexpr double kCheckShare = 0.04;
// A config gets n samples, whatever they show, if those at least as fast make up no more than
// kInsurance / n^2 of the floor. That adds under two thirds of kInsurance to it.
constexpr double kInsurance = 0.12;
constexpr int kMostInsured = 7;
constexpr double kHopeless = 10;  // Times the reference; such a config is not insured.
constexpr size_t kFirstsKept = 1024;

// Until this many configs have shown how the card behaves, warm-up is assumed to be severe.
constexpr double kNovice = 8;
constexpr double kSevereWarmUp = 4;

// A heat this long teaches Scatter, and may end there if its samples are very expensive.
constexpr size_t kLongHeat = 7;
constexpr Duration kLongHeatTime = 2s;

// The reference is timed again at least this often, and sooner after a config within kCloseCall.
constexpr size_t kMostUnchecked = 64;
constexpr double kCloseCall = 2;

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
    reference_.Watch(config, low_ns);
    close_call_ |= low_ns < kCloseCall * reference_.time_ns();
    if (check_credit_ns_ >= reference_.time_ns() &&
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
    heat.summary = Summarize(heat.samples_ns);
    if (config != reference_.config() && Beats(heat)) {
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
    bool on_credit = false;
    int insured = 0;
    for (size_t checkpoint = thorough ? kCheckpoints.size() - 1 : 0;; ++checkpoint) {
      const int count = kCheckpoints[checkpoint];
      const size_t had = samples.size();
      if (!card_.Time(heat.index, count - static_cast<int>(had), samples)) return false;
      if (had == 0 && !samples.empty()) insured = NoteFirst(samples.front());
      if (on_credit) long_heat_credit_ns_ -= Sum(std::span(samples).subspan(had));
      if (std::ssize(samples) < count) return Exhausted(heat);
      if (count == kFullBudget) return true;

      const double low_ns = Optimistic(samples, checkpoint);
      const Standing standing = Judge(samples, checkpoint, low_ns);
      on_credit |= standing == Standing::kNear && long_heat_credit_ns_ > 0;
      const bool known = standing == Standing::kFar || standing == Standing::kNear;
      const bool dear = samples.size() >= kLongHeat && card_.spent() - start > kLongHeatTime;
      if (!on_credit && (dear || (known && count >= insured))) {
        heat.stopped_early = true;
        if (standing == Standing::kFar) heat.doubt = 1 - low_ns / std::ranges::min(samples);
        return true;
      }
    }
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

  // Earns the credit that a first sample brings, and returns how many samples it is insured for.
  int NoteFirst(double first_ns) {
    ++seen_;
    long_heat_credit_ns_ += kLongHeatShare * first_ns;
    check_credit_ns_ += kCheckShare * first_ns;
    firsts_ns_.push_back(first_ns);
    if (firsts_ns_.size() > kFirstsKept) firsts_ns_.pop_front();
    if (first_ns > kHopeless * reference_.time_ns()) return 0;
    double all = 0;
    double faster = 0;
    for (const double other : firsts_ns_) {
      all += other;
      if (other <= first_ns) faster += other;
    }
    return static_cast<int>(std::min<double>(kMostInsured, std::sqrt(kInsurance * all / faster)));
  }

  // The least that the config's true time can be, if it is anywhere near the reference.
  double Optimistic(std::span<const double> samples, size_t checkpoint) const {
    const double fastest = std::ranges::min(samples);
    const double assumed = kSevereWarmUp * reference_.time_ns() * kNovice / (kNovice + seen_);
    double excess =
        std::max(scatter_.excess_ns(checkpoint), assumed / std::pow(kCheckpoints[checkpoint], 2));
    // Samples that are still falling may fall as far again.
    if (checkpoint > 0 &&
        kNear * samples.back() < std::ranges::min(samples.first(kCheckpoints[checkpoint - 1]))) {
      excess = std::max(excess, std::min(samples.front() - fastest, scatter_.excess_ns(0)));
    }
    return fastest - excess;
  }

  Standing Judge(std::span<const double> samples, size_t checkpoint, double low_ns) const {
    if (!reference_.config()) return Standing::kChallenger;
    const double near_ns = kNear * reference_.time_ns();
    if (low_ns > near_ns) return Standing::kFar;

    const double median = Median(samples);
    // Disturbances only ever add time, so a config's own samples bound its median from below.
    const double own_low = std::max(MedianInterval(samples).low, std::ranges::min(samples));
    const double error = std::max(scatter_.error(checkpoint), 1 - own_low / median);
    if (median * (1 - error) < kBetter * reference_.time_ns()) return Standing::kChallenger;
    // A lone sample cannot show that it is an outlier.
    if (samples.size() == 1 && (median > near_ns || seen_ < 4 * kNovice)) return Standing::kUnsure;
    return error <= kAccuracy ? Standing::kNear : Standing::kUnsure;
  }

  // The card may only have become faster, so the reference is timed again before it gives way.
  bool Beats(const Heat& heat) {
    const auto faster = [&] {
      return !reference_.config() || heat.summary.median < kBetter * reference_.time_ns();
    };
    if (!faster()) return false;
    Check();
    return faster();
  }

  // False if the config is wrong.
  bool Promote(const Heat& heat) {
    const Card::Verdict verdict = card_.Verify(heat.index);
    if (verdict == Card::Verdict::kFailed) return false;
    reference_heat_ = heat;
    reference_heat_.verified = verdict == Card::Verdict::kRight;
    scatter_.Learn(heat.samples_ns, heat.summary.median);
    reference_.Replace(heat.index, heat.samples_ns, scatter_.noise());
    return true;
  }

  void Check() {
    check_credit_ns_ -= reference_.Check(scatter_.noise());
    close_call_ = false;
  }

  Card& card_;
  const bool early_stop_;
  Reference reference_;
  Heat reference_heat_;
  Scatter scatter_;
  std::optional<Index> suggested_;
  double seen_ = 0;
  std::deque<double> firsts_ns_;  // Of the latest configs.
  double long_heat_credit_ns_ = 0;
  double check_credit_ns_ = 0;
  bool close_call_ = false;  // Since the last check.
};

Heats::Heats(Card& card, bool early_stop) : rule_(std::make_unique<Rule>(card, early_stop)) {}
Heats::~Heats() = default;
void Heats::Suggest(Index leader) { rule_->Suggest(leader); }
HeatReport Heats::Run(Index config, bool thorough) { return rule_->Run(config, thorough); }
HeatReport Heats::Close() { return rule_->Close(); }
std::vector<Index> Heats::held() const { return rule_->held(); }

}  // namespace winnow
