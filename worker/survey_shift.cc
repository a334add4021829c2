#include "worker/survey_shift.h"

#include <algorithm>

#include "proto/listing.h"
#include "proto/measurement.h"

namespace winnow {

// Takes one config through its host stages.
class SurveyShift::Builder : public DutyErrand {
 public:
  Builder(SurveyShift& shift, Index index, std::unique_ptr<Trial> trial)
      : DutyErrand(shift), shift_(shift), index_(index), trial_(std::move(trial)) {}

 private:
  Need Next() const override { return NeedOf(*trial_, Need::kNeither); }
  Trial* trial() const override { return trial_.get(); }

  StatusOr<bool> Advance(Need /*granted*/, std::stop_token stop) override {
    if (trial_->need() == Trial::Need::kNothing) {
      shift_.Gather(index_, std::move(trial_));
      return true;
    }
    ASSIGN_OR_RETURN(Step step, trial_->RunStage(stop));
    const bool failed = step.failure.has_value();
    pb::Entry entry;
    Charge(step, entry);
    if (failed) shift_.AddHeat(index_, "", *trial_, {.step = {.failure = step.failure}}, entry);
    RETURN_IF_ERROR(shift_.Report(entry, stop));
    return failed;
  }

  SurveyShift& shift_;
  const Index index_;
  std::unique_ptr<Trial> trial_;
};

SurveyShift::SurveyShift(std::shared_ptr<Assignment> assignment, pb::Lease lease, size_t placement)
    : Duty(std::move(assignment), std::move(lease), placement),
      surveyor_(*assignment_->workload().surveyor()),
      thorough_(lease_.thorough().begin(), lease_.thorough().end()),
      to_verify_(lease_.verify().begin(), lease_.verify().end()) {}

// Its work is in its opening or its ending, so it counts for as long as it is held.
int SurveyShift::stock(bool /*all_begun*/) const {
  if (lease_.purpose() == pb::Lease::LIST) return surveyor_.searches() ? 2 : 1;
  return surveyor_.compiles_ahead() ? 1 : 2;
}

std::unique_ptr<Errand> SurveyShift::Opening() {
  if (lease_.purpose() != pb::Lease::LIST) return nullptr;
  return Once(surveyor_.searches() ? Errand::Need::kDevice : Errand::Need::kHost,
              [this](const std::stop_token& stop) { return List(stop); });
}

std::unique_ptr<Errand> SurveyShift::Begin(Index index) {
  std::unique_ptr<Trial> trial = StartTrial(index);
  if (const pb::Attempt* prior = PriorOf(index, *trial)) {
    pb::Entry::Finding& finding = *reused_.add_findings();
    finding.set_index(index);
    *finding.add_attempts() = *prior;
    return nullptr;
  }
  if (!to_verify_.contains(index) && trial->need() != Trial::Need::kNothing) {
    return std::make_unique<Builder>(*this, index, std::move(trial));
  }
  Gather(index, std::move(trial));
  return nullptr;
}

std::unique_ptr<Errand> SurveyShift::Ending(Duration /*pace*/) {
  return Once(ready_.empty() ? Errand::Need::kNeither : Errand::Need::kDevice,
              [this](const std::stop_token& stop) { return Finish(stop); });
}

void SurveyShift::Gather(Index index, std::unique_ptr<Trial> trial) {
  const std::lock_guard lock(mutex_);
  ready_.push_back({index, std::move(trial)});
}

Duration SurveyShift::time_left() const {
  return lease_.time_left_ns() == 0 ? Duration::max() : Duration(lease_.time_left_ns());
}

Status SurveyShift::List(const std::stop_token& stop) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  ASSIGN_OR_RETURN(Listed listed, surveyor_.List(lease_.problem(), placement_, time_left(), stop));
  pb::Entry entry;
  pb::Listing& listing = *entry.mutable_listing();
  listing.set_omitted(listed.omitted);
  listing.set_facts(listed.facts);
  listing.set_batch(listed.batch);
  listing.set_unix_ms(duration_cast<std::chrono::milliseconds>(now).count());
  entry.set_configs(PackConfigs(listed.configs));
  Charge({.host = listed.host, .device = listed.device}, entry);
  const std::string& parameter = assignment_->job().space().parameters(0).name();
  for (Sighting& sighting : listed.sightings) {
    const Index index = sighting.position;
    const std::string& config = listed.configs[index];
    const auto trial =
        assignment_->workload().Start(lease_.problem(), placement_, {{parameter, config}});
    AddHeat(index, config, *trial, std::move(sighting), entry);
  }
  return Report(entry, stop);
}

Status SurveyShift::Finish(const std::stop_token& stop) {
  if (!reused_.findings().empty()) RETURN_IF_ERROR(Report(reused_, stop));
  for (Ready& ready : ready_) {
    if (lease_.retrial() || to_verify_.contains(ready.index)) RETURN_IF_ERROR(Verify(ready, stop));
  }
  pb::Entry last = LastEntry(Duration(0));
  RETURN_IF_ERROR(Survey(/*thorough=*/true, last, stop));
  RETURN_IF_ERROR(Survey(/*thorough=*/false, last, stop));
  return Report(last, stop);
}

Status SurveyShift::Survey(bool thorough, pb::Entry& last, const std::stop_token& stop) {
  const bool all_thorough = assignment_->job().options().no_early_stop();
  std::vector<Index> indices;
  std::vector<Trial*> trials;
  for (const Ready& ready : ready_) {
    if (ready.reported || thorough != (all_thorough || thorough_.contains(ready.index))) continue;
    indices.push_back(ready.index);
    trials.push_back(ready.trial.get());
  }
  if (trials.empty()) return OkStatus();
  const auto report = [&](Sighting sighting) {
    const Index index = indices[sighting.position];
    const Trial& trial = *trials[sighting.position];
    pb::Entry entry;
    AddHeat(index, ToString(ConfigAt(index).front().value), trial, std::move(sighting), entry);
    return Report(entry, stop);
  };
  ASSIGN_OR_RETURN(const Surveyed surveyed, surveyor_.Survey({.problem = lease_.problem(),
                                                              .placement = placement_,
                                                              .space_size = lease_.space_size(),
                                                              .batch = lease_.batch(),
                                                              .trials = trials,
                                                              .thorough = thorough,
                                                              .time_left = time_left(),
                                                              .report = report},
                                                             stop));
  if (surveyed.batch) last.set_batch(*surveyed.batch);
  Charge({.device = surveyed.device}, last);
  return OkStatus();
}

Status SurveyShift::Verify(Ready& ready, const std::stop_token& stop) {
  Step step;
  // A hang shows far sooner in timing than in verification.
  if (lease_.retrial()) {
    ASSIGN_OR_RETURN(step, ready.trial->Time(1, stop));
  }
  if (!step.failure) {
    ASSIGN_OR_RETURN(step, ready.trial->Verify(stop));
  }
  // A retrial that passes is reported with its time.
  ready.reported = step.failure || !lease_.retrial();
  if (!ready.reported) return OkStatus();
  pb::Entry entry;
  AddHeat(ready.index, "", *ready.trial, {.step = std::move(step)}, entry);
  return Report(entry, stop);
}

// With neither samples nor a failure, it only says how verification went.
void SurveyShift::AddHeat(Index index, std::string_view config, const Trial& trial,
                          Sighting sighting, pb::Entry& entry) const {
  Step& step = sighting.step;
  Charge(step, entry);
  pb::Entry::Finding& finding = *entry.add_findings();
  finding.set_index(index);
  pb::Attempt& attempt = AddAttempt(pb::Attempt::HEAT, step, finding);
  if (!step.samples_ns.empty()) {
    Heat heat{.samples_ns = std::move(step.samples_ns), .stopped_early = sighting.rough};
    heat.summary = Summarize(heat.samples_ns);
    attempt = ToAttempt(heat, assignment_->job().options().full_measurements());
    attempt.set_plain(surveyor_.IsPlain(config));
  } else if (!attempt.has_failure()) {
    attempt.set_verified(step.verified);
    attempt.set_unverifiable(!step.verified);
  }
  attempt.set_key(trial.Key().value_or(0));
}

}  // namespace winnow
