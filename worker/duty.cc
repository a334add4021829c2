#include "worker/duty.h"

#include "worker/card_lock.h"

namespace winnow {
namespace {

class OneStep : public DutyErrand {
 public:
  OneStep(const Duty& duty, Need need, std::function<Status(std::stop_token)> step)
      : DutyErrand(duty), need_(need), step_(std::move(step)) {}

 private:
  Need Next() const override { return need_; }
  StatusOr<bool> Advance(Need /*granted*/, std::stop_token stop) override {
    RETURN_IF_ERROR(step_(std::move(stop)));
    return true;
  }

  const Need need_;
  const std::function<Status(std::stop_token)> step_;
};

}  // namespace

std::unique_ptr<Trial> Duty::StartTrial(Index index) const {
  return assignment_->workload().Start(lease_.problem(), placement_,
                                       assignment_->space(lease_.problem()).ConfigAt(index));
}

void Duty::Report(pb::Entry& entry) const {
  entry.set_contest(lease_.contest());
  entry.set_lease(lease_.id());
  for (pb::Entry::Finding& finding : *entry.mutable_findings()) {
    for (pb::Attempt& attempt : *finding.mutable_attempts()) attempt.set_card(lease_.card_number());
  }
  assignment_->services().report(entry);
}

std::unique_ptr<Errand> Duty::Once(Errand::Need need,
                                   std::function<Status(std::stop_token)> step) const {
  return std::make_unique<OneStep>(*this, need, std::move(step));
}

pb::Entry Duty::LastEntry(Duration pace) {
  pb::Entry entry;
  entry.set_ends_lease(true);
  entry.set_pace_ns(pace.count());
  return entry;
}

void DutyErrand::Run(Need granted, std::stop_token stop) {
  if (granted == Need::kRemote) {
    const Remote remote = [&](std::string request, Duration patience) {
      return duty_.assignment_->services().outsourcer->Ask(duty_.lease().job(), std::move(request),
                                                           patience, stop);
    };
    if (!trial()->Outsource(remote)) return;
    granted = Need::kHost;
  }
  const StatusOr<bool> done = [&]() -> StatusOr<bool> {
    if (granted != Need::kDevice) return Advance(granted, stop);
    ASSIGN_OR_RETURN(const Fd lock, LockCard(duty_.placement(), stop));
    return Advance(granted, stop);
  }();
  done_ = done.value_or(true);
  if (done.ok() || stop.stop_requested()) return;
  duty_.assignment_->services().refuse(duty_.lease().job(), done.status());
}

Errand::Need DutyErrand::NeedOf(const Trial& trial, Need afterwards) {
  switch (trial.need()) {
    case Trial::Need::kHost:
      return Need::kHost;
    case Trial::Need::kDevice:
      return Need::kDevice;
    case Trial::Need::kPeer:
      return Need::kPeer;
    case Trial::Need::kNothing:
      break;
  }
  return afterwards;
}

void Charge(const Step& step, pb::Entry& entry) {
  entry.set_compile_ns(entry.compile_ns() + step.host.count());
  entry.set_device_ns(entry.device_ns() + step.device.count());
}

pb::Attempt& AddAttempt(pb::Attempt::Purpose purpose, Step& step, pb::Entry::Finding& finding) {
  if (!step.artifacts.empty()) {
    for (pb::Attempt& earlier : *finding.mutable_attempts()) earlier.clear_has_artifacts();
  }
  pb::Attempt& attempt = *finding.add_attempts();
  attempt.set_purpose(purpose);
  if (step.failure) *attempt.mutable_failure() = *std::move(step.failure);
  attempt.set_has_artifacts(!step.artifacts.empty());
  if (attempt.has_artifacts()) finding.set_artifacts(std::move(step.artifacts));
  return attempt;
}

}  // namespace winnow
