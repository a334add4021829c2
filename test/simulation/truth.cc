#include "test/simulation/truth.h"

#include <cmath>

namespace winnow {
namespace {

using namespace std::chrono_literals;
using Fate = Truth::Fate;

constexpr double kSpacing = 1.25;
constexpr double kDrift = 1.15;

Step Failed(Step step, pb::Outcome outcome) {
  step.failure.emplace().set_outcome(outcome);
  return step;
}

class InventedTrial : public Trial {
 public:
  InventedTrial(const Truth& truth, bool sweep, Duration rhythm, Meter& meter)
      : truth_(truth), sweep_(sweep), rhythm_(rhythm), meter_(meter) {}

  Need need() const override { return need_; }
  std::optional<uint64_t> Key() const override { return truth_.key; }

  StatusOr<Step> RunStage(std::stop_token stop) override {
    if (std::exchange(need_, Need::kNothing) == Need::kDevice) {
      return truth_.fate == Fate::kCrashes ? Time(1, stop) : Verify(stop);
    }
    const Step step{.host = 20ms + truth_.key % 300 * 1ms};
    meter_.spent += step.host;
    if (truth_.fate == Fate::kDoesNotCompile) return Failed(step, pb::COMPILE_ERROR);
    if (sweep_) need_ = Need::kDevice;
    return step;
  }

  StatusOr<Step> Time(int count, std::stop_token /*stop*/) override {
    Step step;
    for (int sample = 0; sample < count; ++sample) {
      const bool slow = (meter_.start + meter_.spent + step.device) / rhythm_ % 3 == 1;
      step.samples_ns.push_back(truth_.time_ns * (slow ? kDrift : 1));
      step.device += Duration(std::llround(step.samples_ns.back()));
    }
    meter_.spent += step.device;
    return truth_.fate == Fate::kCrashes ? Failed(step, pb::RUN_ERROR) : step;
  }

  StatusOr<Step> Verify(std::stop_token /*stop*/) override {
    meter_.spent += 5ms;
    const bool final = meter_.lease->purpose() == pb::Lease::FINAL;
    const bool wrong =
        truth_.fate == Fate::kWrong || (truth_.fate == Fate::kWrongOnlyInFinal && final);
    return wrong ? Failed({}, pb::WRONG_RESULT) : Step{.verified = true};
  }

 private:
  const Truth truth_;
  const bool sweep_;
  const Duration rhythm_;
  Meter& meter_;
  Need need_ = Need::kHost;
};

class Invented : public Workload {
 public:
  Invented(const pb::Job& job, std::vector<Placement> cards, Meter& meter)
      : job_(job), cards_(std::move(cards)), meter_(meter) {}

  const std::vector<Placement>& placements() const override { return cards_; }

  std::unique_ptr<Trial> Start(size_t problem, size_t placement, Bindings config) override {
    const Placement& card = cards_[placement];
    const Truth truth = TruthOf(job_, problem, card.device_class, get<int64_t>(config[0].value));
    const Duration rhythm = 100ms + std::hash<std::string>()(card.card) % 900 * 1ms;
    return std::make_unique<InventedTrial>(truth, job_.kind() == pb::Job::SWEEP, rhythm, meter_);
  }

 private:
  const pb::Job& job_;
  const std::vector<Placement> cards_;
  Meter& meter_;
};

}  // namespace

Truth TruthOf(const pb::Job& job, size_t problem, const pb::DeviceClass& device_class,
              Index config) {
  SplitMix of_problem(std::hash<std::string>()(job.subject()) + 1000 * problem +
                      device_class.compute_units());
  // A permutation, since kMostConfigs is prime.
  const uint64_t stride = 1 + of_problem.Below(kMostConfigs - 1);
  const uint64_t rank = (of_problem.Below(kMostConfigs) + config * stride) % kMostConfigs;
  SplitMix of_config(of_problem.Next() + config);
  const uint64_t fate = of_config.Below(14);
  return {.fate = fate <= 4 ? static_cast<Fate>(fate) : Fate::kRight,
          .time_ns = 1e6 * std::pow(kSpacing, rank),
          .key = of_config.Next() | 1};
}

std::unique_ptr<Workload> InventedWorkload(const pb::Job& job, std::vector<Placement> cards,
                                           Meter& meter) {
  return std::make_unique<Invented>(job, std::move(cards), meter);
}

}  // namespace winnow
