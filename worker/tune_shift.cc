#include "worker/tune_shift.h"

#include <algorithm>

namespace winnow {

// One config on its way to the card.
class TuneShift::Entrant : public DutyErrand {
 public:
  Entrant(TuneShift& shift, Index index)
      : DutyErrand(shift),
        shift_(shift),
        index_(index),
        trial_(shift.StartTrial(index)),
        prior_(shift.PriorOf(index, *trial_)) {}

 private:
  Need Next() const override { return prior_ ? Need::kNeither : NeedOf(*trial_, Need::kDevice); }
  Trial* trial() const override { return trial_.get(); }

  StatusOr<bool> Advance(Need granted, std::stop_token stop) override {
    if (prior_ == nullptr && trial_->need() != Trial::Need::kNothing) {
      ASSIGN_OR_RETURN(Step step, trial_->RunStage(stop));
      Charge(step, entry_);
      if (step.failure) {
        AddFailure(shift_.lease_, index_, *trial_, step, entry_);
        return Reported(stop);
      }
      granted = Need::kNeither;
    }
    if (prior_ == nullptr) prior_ = shift_.PriorOf(index_, *trial_);
    if (prior_ != nullptr) {
      pb::Entry::Finding& finding = *entry_.add_findings();
      finding.set_index(index_);
      *finding.add_attempts() = *prior_;
      return Reported(stop);
    }
    if (granted != Need::kDevice) return false;

    shift_.arena_->Admit(index_, std::move(trial_));
    if (shift_.lease_.purpose() == pb::Lease::FINAL) {
      shift_.finalists_.push_back(index_);
    } else {
      const bool thorough = std::ranges::count(shift_.lease_.thorough(), index_) != 0;
      RETURN_IF_ERROR(shift_.arena_->RunHeat({shift_, entry_, stop}, index_, thorough));
    }
    return Reported(stop);
  }

  StatusOr<bool> Reported(const std::stop_token& stop) {
    RETURN_IF_ERROR(shift_.Report(entry_, stop));
    return true;
  }

  TuneShift& shift_;
  const Index index_;
  std::unique_ptr<Trial> trial_;
  const pb::Attempt* prior_;
  pb::Entry entry_;
};

TuneShift::TuneShift(std::shared_ptr<Assignment> assignment, pb::Lease lease, size_t placement,
                     std::shared_ptr<Arena> arena, bool set_up)
    : Duty(std::move(assignment), std::move(lease), placement),
      arena_(std::move(arena)),
      set_up_(set_up) {}

std::unique_ptr<Errand> TuneShift::Opening() {
  if (!set_up_) return nullptr;
  return Once(Errand::Need::kDevice, [this](std::stop_token stop) {
    return assignment_->workload().SetUp(lease_.problem(), placement_, std::move(stop));
  });
}

std::unique_ptr<Errand> TuneShift::Begin(Index index) {
  return std::make_unique<Entrant>(*this, index);
}

std::unique_ptr<Errand> TuneShift::Ending(Duration pace) {
  const bool final = lease_.purpose() == pb::Lease::FINAL;
  const auto need = final || lease_.closing() ? Errand::Need::kDevice : Errand::Need::kNeither;
  return Once(need, [this, pace, final](std::stop_token stop) {
    pb::Entry entry = LastEntry(pace);
    const Arena::Turn turn{*this, entry, std::move(stop)};
    if (final) {
      RETURN_IF_ERROR(arena_->RunFinal(turn, finalists_));
    } else if (lease_.closing()) {
      RETURN_IF_ERROR(arena_->CloseHeats(turn));
    }
    return Report(entry, turn.stop);
  });
}

}  // namespace winnow
