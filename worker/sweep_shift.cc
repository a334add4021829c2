#include "worker/sweep_shift.h"

#include "proto/outcome.h"

namespace winnow {
namespace {

class Case : public DutyErrand {
 public:
  Case(const Duty& duty, Index index) : DutyErrand(duty), trial_(duty.StartTrial(index)) {
    entry_.add_findings()->set_index(index);
  }

  bool alone() const override { return !entry_.findings(0).attempts().empty(); }

 private:
  Need Next() const override { return NeedOf(*trial_, Need::kNeither); }
  Trial* trial() const override { return trial_.get(); }

  StatusOr<bool> Advance(Need /*granted*/, std::stop_token stop) override {
    Step step;
    if (trial_->need() != Trial::Need::kNothing) {
      ASSIGN_OR_RETURN(step, trial_->RunStage(stop));
    }
    Charge(step, entry_);
    took_ += step.host + step.device;
    if (!step.failure && trial_->need() != Trial::Need::kNothing) return false;

    const bool rerun = alone();
    pb::Entry::Finding& finding = *entry_.mutable_findings(0);
    pb::Attempt& attempt =
        AddAttempt(rerun ? pb::Attempt::RERUN : pb::Attempt::CHECK, step, finding);
    attempt.set_host_us(std::exchange(took_, {}) / std::chrono::microseconds(1));
    if (!rerun && IsFailing(OutcomeOf(attempt))) {
      trial_ = duty_.StartTrial(finding.index());
      if (IsOverload(attempt)) return false;
      pb::Entry ahead;
      *ahead.add_findings() = finding;
      RETURN_IF_ERROR(duty_.Report(ahead, stop));
      return false;
    }
    RETURN_IF_ERROR(duty_.Report(entry_, stop));
    return true;
  }

  std::unique_ptr<Trial> trial_;
  pb::Entry entry_;
  Duration took_{0};  // By this attempt.
};

}  // namespace

std::unique_ptr<Errand> SweepShift::Begin(Index index) {
  return std::make_unique<Case>(*this, index);
}

std::unique_ptr<Errand> SweepShift::Ending(Duration pace) {
  return Once(Errand::Need::kNeither, [this, pace](const std::stop_token& stop) {
    pb::Entry entry = LastEntry(pace);
    return Report(entry, stop);
  });
}

}  // namespace winnow
