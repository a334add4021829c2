#include "coordinator/tune_policy.h"

#include <algorithm>

#include "proto/convert.h"
#include "proto/measurement.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr size_t kSlice = 1 << 16;  // Results; some tens of milliseconds.

}  // namespace

void TunePolicy::Begin(Duration now, const pb::Contest* previous) {
  Policy::Begin(now, previous);
  Agenda& agenda = field_.agenda();
  field_.record().set_previous_job(agenda.history().latest_job());
  if (const std::optional<Index> incumbent = SeatIncumbent()) agenda.Favour(*incumbent);
  if (previous == nullptr || !previous->has_leader()) return;
  if (const std::optional<Index> leader = LeaderOf(*previous)) agenda.Favour(*leader);
}

void TunePolicy::Describe(pb::Lease& lease) {
  const bool final = lease.purpose() == pb::Lease::FINAL;
  if (!final && field_.record().has_leader()) lease.set_leader(field_.record().leader());
  if (const std::optional<Budget>& budget = field_.agenda().budget()) {
    lease.set_allowance_ns(budget->AllowanceIn(lease).count());
  }
}

void TunePolicy::Judge() {
  const uint64_t revision = field_.ledger().revision();
  if (!reading_ || reading_->revision != revision) {
    reading_ = {.revision = revision};
    StartReading();
  }
  size_t count = 0;
  pb::Result result;
  const auto read = [&](Index index, std::string_view bytes) {
    // The store reports the damage when it is asked for that result.
    if (!result.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
      result = field_.ResultOf(index);
    }
    Read(index, result);
    reading_->next = index + 1;
    return ++count < kSlice;
  };
  field_.store().ScanResults(field_.record().id(), reading_->next, read);
  if (count == kSlice) return;
  reading_.reset();
  Decide();
  StartReading();  // Only to free the memory.
}

bool TunePolicy::TakeFinal(const pb::Ranking& ranking) {
  pb::Contest& record = field_.record();
  *record.mutable_ranking() = ranking;
  const Index winner = ranking.places(0).index();
  if (winner < space().size()) *record.mutable_winner() = ToProto(space().ConfigAt(winner));
  return true;
}

void TunePolicy::ForgetFinals() {
  field_.record().clear_ranking();
  field_.record().clear_winner();
}

void TunePolicy::Read(Index index, const pb::Result& result) {
  const pb::Attempt* heat = StandingHeat(result);
  if (heat != nullptr && !Deciding(result)->has_failure()) shortlist_.Add(ToEntry(index, *heat));
}

void TunePolicy::Decide() {
  const std::vector<Index> reopened = shortlist_.reopen();
  if (reopened.empty()) {
    CallFinal(shortlist_.finalists());
    return;
  }
  for (const Index index : reopened) {
    field_.Reopen(index, "the time that it was stopped against no longer stands",
                  /*thorough=*/true);
  }
  field_.Enter(pb::Contest::HEATS);
}

std::optional<Index> TunePolicy::SeatIncumbent() {
  return field_.account().incumbents.Seat(field_.store(), field_.job(), space(), field_.record());
}

void TunePolicy::CallFinal(std::vector<Index> finalists) {
  if (const std::optional<Budget>& budget = field_.agenda().budget()) {
    finalists.resize(std::min(finalists.size(), budget->most_finalists()));
  }
  if (const std::optional<Index> index = SeatIncumbent()) {
    const pb::Result result = field_.ResultOf(*index);
    const pb::Attempt* deciding = Deciding(result);
    // A sample or a budget has left it out.
    if (deciding == nullptr && !called_off()) {
      field_.Requeue(*index, /*thorough=*/false);
      field_.Enter(pb::Contest::HEATS);
      return;
    }
    pb::Incumbent& incumbent = *field_.record().mutable_incumbent();
    incumbent.clear_failure();
    if (deciding != nullptr && deciding->has_failure()) {
      incumbent.mutable_failure()->set_outcome(OutcomeOf(*deciding));
      incumbent.mutable_failure()->set_stage(deciding->failure().stage());
      incumbent.mutable_failure()->set_message(deciding->failure().message());
    } else if (deciding != nullptr && std::ranges::count(finalists, *index) == 0) {
      finalists.push_back(*index);
    }
  }
  field_.EnterFinal(std::move(finalists));
}

}  // namespace winnow
