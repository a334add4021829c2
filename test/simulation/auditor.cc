#include "test/simulation/auditor.h"

#include <algorithm>

#include "coordinator/budget.h"
#include "proto/convert.h"
#include "proto/outcome.h"
#include "test/simulation/truth.h"

namespace winnow {
namespace {

using Fate = Truth::Fate;

bool SameCounts(const pb::Tally& one, const pb::Tally& other) {
  for (int outcome = 0; outcome < pb::Outcome_ARRAYSIZE; ++outcome) {
    if (CountOf(one, pb::Outcome(outcome)) != CountOf(other, pb::Outcome(outcome))) return false;
  }
  return one.reused() == other.reused() && one.flaky() == other.flaky();
}

// A tune verifies only the configs that matter, so a wrong one may pass for OK.
bool CanEnd(Fate fate, pb::Outcome outcome, bool sweep) {
  switch (fate) {
    case Fate::kRight:
      return outcome == pb::OK;
    case Fate::kDoesNotCompile:
      return outcome == pb::COMPILE_ERROR;
    case Fate::kCrashes:
      return outcome == pb::RUN_ERROR;
    case Fate::kWrong:
      return outcome == pb::WRONG_RESULT || (outcome == pb::OK && !sweep);
    case Fate::kWrongOnlyInFinal:
      break;
  }
  return outcome == pb::OK || (outcome == pb::WRONG_RESULT && !sweep);
}

}  // namespace

void Auditor::Stamp(pb::Entry& entry) {
  for (pb::Entry::Finding& finding : *entry.mutable_findings()) {
    for (pb::Attempt& attempt : *finding.mutable_attempts()) {
      stored_.push_back(false);
      attempt.set_host_us(stored_.size());
    }
  }
}

void Auditor::Delivered(const pb::Delivery& delivery) {
  uint64_t number = delivery.first();
  for (const std::string& entry : delivery.entries()) {
    unacknowledged_[delivery.origin()][number++] = entry;
  }
}

void Auditor::Promised(const Scheduler::Output& output) {
  for (const auto& [worker, message] : output.messages) {
    if (!message.has_receipt()) continue;
    receipts_[message.receipt().origin()] = message.receipt().last();
    promised_ = true;
  }
  for (const pb::Progress& progress : output.progress) {
    const pb::JobRecord& record = progress.status().record();
    if (IsResumable(record)) continue;
    announced_[record.id()] = record.state();
    promised_ = true;
  }
}

Status Auditor::Check() {
  const bool changed = std::exchange(checked_version_, database_.version()) != database_.version();
  if (!std::exchange(promised_, false) && !changed) return OkStatus();
  for (const auto& [origin, last] : receipts_) {
    if (store_.Delivered(origin) < last) return Broken("an acknowledged entry is not on disk");
  }
  statuses_.clear();
  for (pb::JobStatus& status : store_.JobStatuses()) {
    RETURN_IF_ERROR(CheckJob(status));
    statuses_[status.record().id()] = std::move(status);
  }
  for (const auto& [job, state] : announced_) {
    if (statuses_[job].record().state() != state) return Broken("job {} ended only in words", job);
  }
  pb::Entry entry;
  for (const auto& [origin, last] : receipts_) {
    auto& entries = unacknowledged_[origin];
    for (; !entries.empty() && entries.begin()->first <= last; entries.erase(entries.begin())) {
      entry.ParseFromString(entries.begin()->second);
      RETURN_IF_ERROR(CheckAcknowledged(entry));
    }
  }
  return store_.status();
}

Status Auditor::CheckEnding(uint64_t id) {
  const pb::Job& job = jobs_[id];
  const std::vector<pb::Contest> contests = store_.Contests(id);
  const auto has_failure = [](const pb::Contest& contest) {
    return Total(contest.tally()) > CountOf(contest.tally(), pb::OK);
  };
  for (const std::string& arch : job.options().archs()) {
    const auto is_on_it = [&](const pb::Contest& one) { return one.device_class().arch() == arch; };
    const bool cut_short = job.options().fail_fast() && std::ranges::any_of(contests, has_failure);
    if (std::ranges::count_if(contests, is_on_it) < job.problems_size() && !cut_short) {
      return Broken("job {} left {} out", id, arch);
    }
  }
  for (const pb::Contest& contest : contests) {
    if (contest.phase() != pb::Contest::DONE) return Broken("job {} left a contest open", id);
    const auto& candidates = fields_[contest.id()].candidates;
    if (candidates.size() <
        std::min(job.options().budget_configs(), uint64_t{fields_[contest.id()].configs.size()})) {
      return Broken("job {} did not spend its budget", id);
    }
    if (job.kind() != pb::Job::TUNE) continue;
    std::map<double, Index> right;
    for (const auto& [index, candidate] : candidates) {
      const Truth truth = TruthOf(job, contest.problem(), contest.device_class(), index);
      if (truth.fate == Fate::kRight) right[truth.time_ns] = index;
    }
    const auto& places = contest.ranking().places();
    if (places.empty() != right.empty() ||
        (!right.empty() && (places[0].index() != right.begin()->second || !places[0].verified()))) {
      return Broken("job {} has the wrong winner: {}", id, contest.ShortDebugString());
    }
  }
  return OkStatus();
}

Status Auditor::CheckJob(const pb::JobStatus& status) {
  const uint64_t id = status.record().id();
  if (status.record().state() == pb::JobRecord::FAILED) {
    return Broken("job {} failed: {}", id, status.record().error());
  }
  if (!jobs_.contains(id)) jobs_[id] = store_.Job(id);
  const pb::Job& job = jobs_[id];
  pb::Tally sum;
  for (pb::Contest& contest : store_.Contests(id)) {
    Merge(contest.tally(), sum);
    Field& field = fields_[contest.id()];
    if (field.configs.empty()) {
      ASSIGN_OR_RETURN(const Space space, SpaceOf(job, contest.problem()));
      RETURN_IF_ERROR(space.Walk(0, kMostConfigs, 1000, field.configs).status());
    }
    field.contest = std::move(contest);
    if (const Status checked = CheckContest(job, field); !checked.ok()) {
      return At(fmt::format("job {}, problem {}", id, field.contest.problem()), checked);
    }
  }
  if (!SameCounts(sum, status.tally()) || sum.device_ns() != status.tally().device_ns()) {
    return Broken("the tally of job {} is not that of its contests", id);
  }
  return OkStatus();
}

Status Auditor::CheckContest(const pb::Job& job, Field& field) {
  const pb::Contest& contest = field.contest;
  Status status;
  pb::Tally counted;
  size_t results = 0;
  store_.ScanResults(contest.id(), 0, [&](Index index, std::string_view bytes) {
    Candidate& candidate = field.candidates[index];
    if (candidate.bytes != bytes) {
      const pb::Result before = std::move(candidate.result);
      candidate.bytes = bytes;
      candidate.result.ParseFromString(candidate.bytes);
      status.Update(At(fmt::format("config {}", index),
                       CheckChange(job, field, index, before, candidate.result)));
    }
    Count(candidate.result, 1, counted);
    ++results;
    return true;
  });
  RETURN_IF_ERROR(status);
  if (results != field.candidates.size()) return Broken("a result has vanished");
  if (!SameCounts(counted, contest.tally())) return Broken("the tally is not that of the results");

  const bool complete = contest.phase() != pb::Contest::HEATS && !contest.partial();
  for (const Index index : field.configs) {
    if (!complete && index >= contest.resume_from()) break;
    const auto candidate = field.candidates.find(index);
    if (candidate == field.candidates.end() || Deciding(candidate->second.result) == nullptr) {
      return Broken("config {} was passed over: {}", index, contest.ShortDebugString());
    }
  }
  return OkStatus();
}

Status Auditor::CheckChange(const pb::Job& job, const Field& field, Index index,
                            const pb::Result& before, const pb::Result& after) {
  if (!std::ranges::binary_search(field.configs, index)) return Broken("it is not in the space");
  const int kept = before.attempts_size();
  for (int at = 0; at < kept; ++at) {
    if (at >= after.attempts_size() ||
        before.attempts(at).host_us() != after.attempts(at).host_us()) {
      return Broken("an attempt has vanished");
    }
  }
  for (int at = kept; at < after.attempts_size(); ++at) {
    const uint64_t stamp = after.attempts(at).host_us();
    if (stamp == 0) return Broken("no worker reported {}", after.attempts(at).ShortDebugString());
    if (stored_.at(stamp - 1)) return Broken("an attempt was recorded twice");
    stored_[stamp - 1] = true;
  }
  const auto is_standing_check = [](const pb::Attempt& attempt) {
    return attempt.purpose() == pb::Attempt::CHECK && attempt.retracted().empty();
  };
  if (std::ranges::count_if(after.attempts(), is_standing_check) > 1) {
    return Broken("a case was recorded twice");
  }
  const Fate fate = TruthOf(job, field.contest.problem(), field.contest.device_class(), index).fate;
  const pb::Attempt* deciding = Deciding(after);
  if (deciding != nullptr && !CanEnd(fate, OutcomeOf(*deciding), job.kind() == pb::Job::SWEEP)) {
    return Broken("it cannot end as {}", Name(OutcomeOf(*deciding)));
  }
  return OkStatus();
}

// Only a contest that is over may ignore a finding about a candidate that has no result.
Status Auditor::CheckAcknowledged(const pb::Entry& entry) {
  const auto field = fields_.find(entry.contest());
  if (field == fields_.end()) return Broken("a lease was given for a contest that is not on disk");
  const pb::Contest& contest = field->second.contest;
  if (contest.phase() == pb::Contest::DONE || !IsResumable(statuses_[contest.job()].record())) {
    return OkStatus();
  }
  for (const pb::Entry::Finding& finding : entry.findings()) {
    if (!field->second.candidates.contains(finding.index())) {
      return Broken("an acknowledged result is not on disk: {}", entry.ShortDebugString());
    }
  }
  return OkStatus();
}

}  // namespace winnow
