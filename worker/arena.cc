#include "worker/arena.h"

#include <algorithm>
#include <thread>

#include "core/challenge.h"
#include "proto/convert.h"
#include "proto/measurement.h"

namespace winnow {
namespace {

constexpr uint32_t kStints = 1 << 14;  // Two bytes in each stored heat.

// A bench's heat is one sample, so that what cannot run is known before the final.
class BenchArena : public Arena {
 public:
  using Arena::Arena;

 private:
  void TimeHeat(const pb::Lease& lease, Index index, bool /*thorough*/) override {
    Heat heat{.index = index};
    if (Time(index, 1, heat.samples_ns) &&
        (!lease.retrial() || Verify(index) != Verdict::kFailed)) {
      heat.summary = Summarize(heat.samples_ns);
      Record(index, ToAttempt(heat, /*full=*/false));
    }
    Release(index);
  }
  Final Race(std::span<const Index> finalists) override { return RunBenchFinal(*this, finalists); }
};

}  // namespace

std::shared_ptr<Arena> Arena::For(std::shared_ptr<Assignment> assignment, uint64_t lease) {
  if (assignment->job().kind() == pb::Job::BENCH) {
    return std::make_shared<BenchArena>(std::move(assignment), lease);
  }
  return std::make_shared<Arena>(std::move(assignment), lease);
}

Arena::Arena(std::shared_ptr<Assignment> assignment, uint64_t lease)
    : assignment_(std::move(assignment)),
      stint_((lease >> 1) % kStints),
      heats_(*this, !assignment_->job().options().no_early_stop()) {}

void Arena::Admit(Index index, std::unique_ptr<Trial> trial) {
  if (failed_.erase(index) != 0) trials_.erase(index);
  trials_.try_emplace(index, std::move(trial));
}

Status Arena::RunHeat(const Turn& turn, Index index, bool thorough) {
  return Conduct(turn, [&] { TimeHeat(turn.duty.lease(), index, thorough); });
}

Status Arena::CloseHeats(const Turn& turn) {
  return Conduct(turn, [&] { Record(heats_.Close()); });
}

Status Arena::RunFinal(const Turn& turn, std::span<const Index> finalists) {
  return Conduct(turn, [&] {
    const pb::Lease& lease = turn.duty.lease();
    allowance_ = Duration(lease.allowance_ns());
    Final final = Race(finalists);
    allowance_ = {};  // The config in use is replaced only on evidence, whatever that costs.
    std::optional<Challenge> challenge;
    if (lease.has_incumbent()) challenge = Defend(*this, lease.incumbent(), final);
    for (const Finalist& place : final.places) {
      Record(place.index, ToAttempt(place, assignment_->job().options().full_measurements()));
      status_.Update(Profile(place.index));
    }
    *turn.entry.mutable_ranking() = ToRanking(final);
    if (challenge) *turn.entry.mutable_ranking()->mutable_challenge() = ToProto(*challenge);
    for (pb::Ranking::Place& place : *turn.entry.mutable_ranking()->mutable_places()) {
      *place.mutable_counters() = ToProto(trials_.at(place.index())->counters());
    }
  });
}

void Arena::TimeHeat(const pb::Lease& lease, Index index, bool thorough) {
  if (lease.has_leader() && known_leaders_.insert(lease.leader()).second) {
    heats_.Suggest(lease.leader());
  }
  if (lease.retrial() && Verify(index) == Verdict::kFailed) return;
  if (!thorough && !assignment_->job().options().no_early_stop()) {
    allowance_ = Duration(lease.allowance_ns());
  }
  Record(heats_.Run(index, thorough));
}

// A config whose allowance is used up gives no more samples, like a recording that has run out.
bool Arena::Time(Index config, int count, std::vector<double>& samples_ns) {
  Trial* trial = TrialOf(config);
  if (trial == nullptr) return false;
  Use& use = uses_[config];
  if (allowance_ > Duration(0) && use.time > Duration(0)) {
    const int64_t affordable = (allowance_ - use.time) / (use.time / use.samples + Duration(1));
    use.cut |= affordable < count;
    count = static_cast<int>(std::min<int64_t>(count, affordable));
    if (count <= 0) return true;
  }
  StatusOr<Step> step = trial->Time(count, turn_->stop);
  if (!Succeeded(config, step)) return false;
  spent_ += step->device;
  use.time += step->device;
  use.samples += count;
  samples_ns.insert(samples_ns.end(), step->samples_ns.begin(), step->samples_ns.end());
  return true;
}

Card::Verdict Arena::Verify(Index config) {
  Trial* trial = TrialOf(config);
  if (trial == nullptr) return Verdict::kFailed;
  StatusOr<Step> step = trial->Verify(turn_->stop);
  if (!Succeeded(config, step)) return Verdict::kFailed;
  return step->verified ? Verdict::kRight : Verdict::kUnchecked;
}

Status Arena::Conduct(const Turn& turn, const std::function<void()>& rule) {
  turn_ = &turn;
  rule();
  turn_ = nullptr;
  allowance_ = {};
  uses_.clear();
  return status_;
}

void Arena::Record(const HeatReport& report) {
  for (const Heat& heat : report.heats) {
    Record(heat.index, ToAttempt(heat, assignment_->job().options().full_measurements()));
    const bool is_reference = heat.summary.median == heat.reference_ns;
    if (!heat.stopped_early || is_reference) known_leaders_.insert(heat.index);
  }
  turn_->entry.mutable_drifted()->Add(report.redo.begin(), report.redo.end());
  const std::vector<Index> held = heats_.held();
  absl::erase_if(trials_,
                 [&](const auto& trial) { return std::ranges::count(held, trial.first) == 0; });
}

void Arena::Record(Index index, pb::Attempt attempt) {
  if (attempt.purpose() == pb::Attempt::HEAT) {
    attempt.set_stint(stint_);
    // One that a budget has cut short is not thorough enough for any later job.
    const auto trial = trials_.find(index);
    if (uses_[index].cut) {
      attempt.set_stopped_early(true);
    } else if (trial != trials_.end()) {
      attempt.set_key(trial->second->Key().value_or(0));
    }
  }
  pb::Entry::Finding& finding = *turn_->entry.add_findings();
  finding.set_index(index);
  *finding.add_attempts() = std::move(attempt);
}

Status Arena::Profile(Index index) {
  Trial* trial = TrialOf(index);
  if (trial == nullptr) return OkStatus();
  pb::Entry::Finding& finding = *turn_->entry.mutable_findings()->rbegin();
  ASSIGN_OR_RETURN(*finding.mutable_artifacts(), trial->Profile(turn_->stop));
  finding.mutable_attempts(0)->set_has_artifacts(!finding.artifacts().empty());
  return OkStatus();
}

Trial* Arena::TrialOf(Index index) {
  if (!status_.ok() || failed_.contains(index)) return nullptr;
  std::unique_ptr<Trial>& trial = trials_[index];
  if (!trial) trial = turn_->duty.StartTrial(index);
  while (trial->need() != Trial::Need::kNothing) {
    if (trial->need() == Trial::Need::kPeer) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      continue;
    }
    StatusOr<Step> step = trial->RunStage(turn_->stop);
    if (!Succeeded(index, step)) return nullptr;
  }
  return trial.get();
}

bool Arena::Succeeded(Index index, StatusOr<Step>& step) {
  status_.Update(step.status());
  if (!step.ok()) return false;
  Charge(*step, turn_->entry);
  if (!step->failure) return true;
  failed_.insert(index);
  AddFailure(turn_->duty.lease(), index, *trials_[index], *step, turn_->entry);
  return false;
}

void AddFailure(const pb::Lease& lease, Index index, const Trial& trial, Step& step,
                pb::Entry& entry) {
  pb::Entry::Finding& finding = *entry.add_findings();
  finding.set_index(index);
  const bool final = lease.purpose() == pb::Lease::FINAL;
  pb::Attempt& attempt = AddAttempt(final ? pb::Attempt::FINAL : pb::Attempt::HEAT, step, finding);
  attempt.set_key(trial.Key().value_or(0));
}

}  // namespace winnow
