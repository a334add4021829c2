#include "worker/duty.h"

#include <condition_variable>

#include "proto/listing.h"
#include "worker/card_health.h"
#include "worker/card_lock.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A driver takes some seconds to reset a GPU after a hang, and nothing works meanwhile.
constexpr int kProbes = 4;
constexpr Duration kProbeInterval = 1s;
constexpr Duration kProbePatience = 20s;

void Sleep(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
}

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

Duty::Duty(std::shared_ptr<Assignment> assignment, pb::Lease lease, size_t placement)
    : assignment_(std::move(assignment)), lease_(std::move(lease)), placement_(placement) {
  for (const pb::Lease::Prior& prior : lease_.priors()) {
    priors_[{prior.index(), prior.attempt().key()}] = &prior.attempt();
  }
  if (lease_.configs().empty()) return;
  auto configs = UnpackConfigs(lease_.configs()).value_or(std::vector<std::string>());
  configs.resize(lease_.indices_size());
  for (int i = 0; i < lease_.indices_size(); ++i)
    listed_[lease_.indices(i)] = std::move(configs[i]);
}

Bindings Duty::ConfigAt(Index index) const {
  const Space& space = assignment_->space(lease_.problem());
  const auto listed = listed_.find(index);
  if (listed == listed_.end()) return space.ConfigAt(index);
  return {{space.parameters().front().name, listed->second}};
}

std::unique_ptr<Trial> Duty::StartTrial(Index index) const {
  return assignment_->workload().Start(lease_.problem(), placement_, ConfigAt(index));
}

const pb::Attempt* Duty::PriorOf(Index index, const Trial& trial) const {
  if (priors_.empty()) return nullptr;
  const auto prior = priors_.find(std::pair(index, trial.Key().value_or(0)));
  return prior == priors_.end() ? nullptr : prior->second;
}

Status Duty::Report(pb::Entry& entry, const std::stop_token& stop) const {
  entry.set_contest(lease_.contest());
  entry.set_lease(lease_.id());
  std::string occasion;
  for (pb::Entry::Finding& finding : *entry.mutable_findings()) {
    for (pb::Attempt& attempt : *finding.mutable_attempts()) {
      attempt.set_card(lease_.card_number());
      if (!attempt.failure().on_card() || attempt.reused_from() != 0) continue;
      occasion = fmt::format("after {} ({})", ToString(ConfigAt(finding.index())),
                             attempt.failure().message());
    }
  }
  if (!on_gpu()) {
    assignment_->services().report(entry);
    return OkStatus();
  }
  if (!occasion.empty()) RETURN_IF_ERROR(Examine(occasion, stop));
  health().Report(lease_, entry, Clock::now().time_since_epoch());
  return OkStatus();
}

Status Duty::Examine(std::string_view occasion, const std::stop_token& stop) const {
  const Clock::time_point start = Clock::now();
  for (int probe = 1;; ++probe) {
    ASSIGN_OR_RETURN(const std::string symptom, assignment_->workload().Probe(placement_, stop));
    if (symptom.empty()) return OkStatus();
    if (probe == kProbes || Clock::now() - start > kProbePatience) {
      const std::string why = fmt::format("it failed a known-good probe {}: {}", occasion, symptom);
      health().Quarantine(lease_, why, passed_before_);
      return Broken("{}", why);
    }
    Sleep(kProbeInterval, stop);
  }
}

Status Duty::ExamineBeforeSuspect(const std::stop_token& stop) const {
  if (!lease_.alone() || !on_gpu() || passed_before_) return OkStatus();
  RETURN_IF_ERROR(Examine("before running a suspect", stop));
  passed_before_ = true;
  return OkStatus();
}

void Duty::Fail(const Status& why, bool with_card, const std::stop_token& stop) const {
  if (on_gpu() && !health().IsFit(lease_.job(), lease_.card())) return;
  if (with_card && on_gpu()) {
    Examine("after the job could not use it", stop).IgnoreError();
    if (stop.stop_requested()) return;
    if (!IsBadInput(why)) {
      health().Withdraw(lease_, Message(why));
      return;
    }
  }
  assignment_->services().refuse(lease_.job(), why);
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
  Fd lock;
  const StatusOr<bool> done = [&]() -> StatusOr<bool> {
    if (granted != Need::kDevice) return Advance(granted, stop);
    ASSIGN_OR_RETURN(lock, LockCard(duty_.placement(), stop));
    RETURN_IF_ERROR(duty_.ExamineBeforeSuspect(stop));
    return Advance(granted, stop);
  }();
  done_ = done.value_or(true);
  if (done.ok() || stop.stop_requested()) return;
  duty_.Fail(done.status(), granted == Need::kDevice, stop);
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
