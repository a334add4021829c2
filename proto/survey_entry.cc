#include "proto/survey_entry.h"

#include <algorithm>

#include "proto/measurement.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

bool IsChecked(const pb::Attempt& heat) { return heat.verified() || heat.unverifiable(); }

// A verification is stored as a copy of the heat before it.
bool IsFullBudget(const pb::Attempt& attempt) {
  return attempt.purpose() == pb::Attempt::HEAT && attempt.has_summary() &&
         !attempt.stopped_early() && !IsChecked(attempt);
}

}  // namespace

std::optional<Survey::Entry> ToSurveyEntry(Index index, const pb::Result& result) {
  const pb::Attempt* heat = StandingHeat(result);
  const pb::Attempt* deciding = Deciding(result);
  if (heat == nullptr || deciding == nullptr || deciding->has_failure()) return std::nullopt;
  const pb::Attempt& first = result.attempts(0);
  return Survey::Entry{
      .index = index,
      .summary = FromProto(heat->summary()),
      .rough = heat->stopped_early(),
      .reused = heat->reused_from() != 0,
      .first_ns = first.stopped_early() ? ToNanoseconds(first.summary().median_ps()) : 0,
      .checked = IsChecked(*heat),
      .plain = heat->plain(),
      .card = first.reused_from() != 0 ? ~first.reused_from() : first.card(),
      .stint = first.stint(),
      .redone = std::ranges::count_if(result.attempts(), IsFullBudget) > 1};
}

}  // namespace winnow
