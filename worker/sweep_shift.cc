#include "worker/sweep_shift.h"

#include "proto/outcome.h"

namespace winnow {
namespace {

class Case : public DutyErrand {
 public:
  Case(const Duty& duty, Index index)
      : DutyErrand(duty), index_(index), trial_(duty.StartTrial(index)) {}

  bool alone() const override { return rerun_; }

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

    if (entry_.findings().empty()) entry_.add_findings()->set_index(index_);
    pb::Attempt& attempt = AddAttempt(rerun_ ? pb::Attempt::RERUN : pb::Attempt::CHECK, step,
                                      *entry_.mutable_findings(0));
    attempt.set_host_us(std::exchange(took_, {}) / std::chrono::microseconds(1));
    rerun_ = !rerun_ && IsFailing(OutcomeOf(attempt));
    if (rerun_) trial_ = duty_.StartTrial(index_);
    if (rerun_ && (IsOverload(attempt) || duty_.lease().retrial())) return false;
    RETURN_IF_ERROR(duty_.Report(entry_, stop));
    entry_.Clear();
    return !rerun_;
  }

  const Index index_;
  std::unique_ptr<Trial> trial_;
  bool rerun_ = false;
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
