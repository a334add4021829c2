#include "coordinator/ledger.h"

#include <algorithm>

#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr uint64_t kMaxArtifactBytes = uint64_t{1} << 30;  // Of one job.
constexpr int kMaxNews = 1000;
constexpr int kMaxDisqualified = 8;

// Watchers hear of such a failure at once, and not again after its rerun or retrial.
bool IsAnnounced(const pb::Attempt& attempt) {
  return attempt.purpose() == pb::Attempt::CHECK && IsSureFailure(attempt);
}

}  // namespace

bool Ledger::Accepts(const pb::Result& result, const pb::Attempt& attempt, Say say) {
  const pb::Attempt* deciding = Deciding(result);
  switch (attempt.purpose()) {
    case pb::Attempt::CHECK:
      return deciding == nullptr;
    case pb::Attempt::RERUN:
      return deciding != nullptr && deciding == &*result.attempts().rbegin() &&
             IsAnnounced(*deciding) && deciding->card() == attempt.card();
    case pb::Attempt::FINAL:
      return deciding != nullptr && !deciding->has_failure();
    default:
      break;
  }
  if (deciding == nullptr) return true;
  const bool improves =
      say == Say::kAnyCard || (say == Say::kOwnCard && attempt.card() == deciding->card());
  return !deciding->has_failure() && (attempt.has_failure() || improves);
}

std::optional<pb::Result> Ledger::Record(const pb::Entry::Finding& finding, Say say) {
  if (finding.attempts().empty()) return std::nullopt;
  pb::Result result = store_.Result(contest_.id(), finding.index());
  if (!Accepts(result, finding.attempts(0), say)) return std::nullopt;
  const bool announced = std::ranges::any_of(result.attempts(), IsAnnounced);
  Recount(result, -1);
  const bool kept = finding.artifacts().empty() || KeepArtifacts(finding, result);
  for (const pb::Attempt& attempt : finding.attempts()) {
    pb::Attempt& added = *result.add_attempts() = attempt;
    if (!kept) added.clear_has_artifacts();
  }
  Recount(result, +1);
  store_.Put(contest_.id(), finding.index(), result);
  ++revision_;

  const pb::Attempt* deciding = Deciding(result);
  if (deciding == nullptr) return std::nullopt;
  if (deciding->purpose() == pb::Attempt::HEAT || deciding->purpose() == pb::Attempt::FINAL) {
    Rank(finding.index(), *deciding);
  } else if (IsFailing(OutcomeOf(*deciding)) && !announced && account_.news.size() < kMaxNews) {
    pb::Progress::FailedCase& failed = *account_.news.Add();
    failed.set_problem(contest_.problem());
    failed.set_index(finding.index());
    *failed.mutable_result() = result;
  }
  return result;
}

bool Ledger::Retract(Index index, std::string_view reason) {
  pb::Result result = store_.Result(contest_.id(), index);
  const pb::Attempt* deciding = Deciding(result);
  if (deciding == nullptr || deciding->has_failure()) return false;
  Recount(result, -1);
  PutRetracted(index, result, reason);
  return true;
}

void Ledger::RecordRetracted(const pb::Entry::Finding& finding, std::string_view reason) {
  pb::Result result = store_.Result(contest_.id(), finding.index());
  Recount(result, -1);
  for (pb::Attempt& attempt : *result.mutable_attempts()) {
    if (attempt.retracted().empty() && !attempt.has_failure()) {
      attempt.set_retracted("the candidate failed later");
    }
  }
  for (const pb::Attempt& attempt : finding.attempts()) {
    (*result.add_attempts() = attempt).clear_has_artifacts();
  }
  PutRetracted(finding.index(), result, reason);
}

bool Ledger::RetractFrom(uint32_t card, Index index, std::string_view reason) {
  pb::Result result = store_.Result(contest_.id(), index);
  const auto is_its = [&](const pb::Attempt* one) { return one != nullptr && one->card() == card; };
  if (!is_its(Deciding(result)) && !is_its(StandingHeat(result))) return false;
  Recount(result, -1);
  PutRetracted(index, result, reason);
  auto& disqualified = *contest_.mutable_disqualified();
  disqualified.erase(std::remove(disqualified.begin(), disqualified.end(), index),
                     disqualified.end());
  return true;
}

void Ledger::PutRetracted(Index index, pb::Result& result, std::string_view reason) {
  for (pb::Attempt& attempt : *result.mutable_attempts()) {
    if (attempt.retracted().empty()) attempt.set_retracted(std::string(reason));
  }
  store_.Put(contest_.id(), index, result);
  ++revision_;
  if (contest_.has_leader() && contest_.leader() == index) contest_.clear_leader();
}

void Ledger::Charge(const pb::Entry& entry) {
  for (pb::Tally* tally : {contest_.mutable_tally(), account_.status.mutable_tally()}) {
    tally->set_compile_ns(tally->compile_ns() + entry.compile_ns());
    tally->set_device_ns(tally->device_ns() + entry.device_ns());
  }
}

void Ledger::Recount(const pb::Result& result, int sign) {
  Count(result, sign, *contest_.mutable_tally());
  Count(result, sign, *account_.status.mutable_tally());
}

bool Ledger::KeepArtifacts(const pb::Entry::Finding& finding, pb::Result& result) {
  pb::JobRecord& record = *account_.status.mutable_record();
  uint64_t bytes = record.artifact_bytes() + finding.artifacts().size();
  if (std::ranges::any_of(result.attempts(), &pb::Attempt::has_artifacts)) {
    bytes -= store_.Artifacts(contest_.id(), finding.index()).value_or("").size();
  }
  if (bytes > kMaxArtifactBytes) return false;
  record.set_artifact_bytes(bytes);
  for (pb::Attempt& attempt : *result.mutable_attempts()) attempt.clear_has_artifacts();
  store_.PutArtifacts(contest_.id(), finding.index(), finding.artifacts());
  return true;
}

void Ledger::Rank(Index index, const pb::Attempt& deciding) {
  const bool led = contest_.has_leader() && contest_.leader() == index;
  const bool is_final = deciding.purpose() == pb::Attempt::FINAL;
  if (deciding.has_failure()) {
    if (led) contest_.clear_leader();
    const bool mattered = led || is_final || OutcomeOf(deciding) == pb::WRONG_RESULT;
    if (mattered && contest_.disqualified_size() < kMaxDisqualified) {
      contest_.add_disqualified(index);
    }
    return;
  }
  const uint64_t time = deciding.summary().median_ps();
  // The heat of a slow config is cut short even if it becomes its card's reference.
  if (is_final || (deciding.stopped_early() && time != deciding.reference_ps())) return;
  if (led || !contest_.has_leader() || time < contest_.leader_ps()) {
    contest_.set_leader(index);
    contest_.set_leader_ps(time);
  }
}

}  // namespace winnow
