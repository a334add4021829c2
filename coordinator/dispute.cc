#include "coordinator/dispute.h"

#include <algorithm>

#include "proto/outcome.h"

namespace winnow {
namespace {

using enum Retrial::Venue;

// Cards that come and go could otherwise keep a dispute open.
constexpr int kMostRuns = 3 * kRoundsToConvict;

bool HasOther(const Roster& roster, const std::string& card) {
  return roster.size() > roster.count(card);
}

bool Passes(const pb::Entry::Finding& finding) {
  pb::Result alone;
  *alone.mutable_attempts() = finding.attempts();
  const pb::Attempt* deciding = Deciding(alone);
  return deciding != nullptr && !deciding->has_failure();
}

// Puts the failure in front of a pass on the same card, as a sweep's own rerun would have it. A
// tune has no reruns, so there the pass is withdrawn.
void MarkFlaky(pb::Attempt failed, pb::Entry::Finding& finding) {
  if (IsOverload(failed)) return;
  failed.clear_retracted();
  pb::Attempt passed = *finding.attempts().rbegin();
  if (failed.purpose() == pb::Attempt::CHECK) {
    passed.set_purpose(pb::Attempt::RERUN);
  } else {
    failed.set_purpose(pb::Attempt::HEAT);
    passed.set_retracted("the candidate fails now and then");
  }
  finding.clear_attempts();
  *finding.add_attempts() = std::move(failed);
  *finding.add_attempts() = std::move(passed);
}

}  // namespace

bool Retrial::Suits(const std::string& card, const Roster& roster) const {
  if (venue == kElsewhere) return card != accused || !HasOther(roster, accused);
  return card == accused || !roster.contains(accused);
}

bool EndsInFaultOnCard(const pb::Entry::Finding& finding) {
  if (finding.attempts().empty()) return false;
  const pb::Attempt& last = *finding.attempts().rbegin();
  return last.failure().on_card() && last.reused_from() == 0 &&
         last.purpose() != pb::Attempt::CHECK;
}

std::optional<Retrial> Weigh(pb::Entry::Finding& finding, const pb::Result& earlier,
                             const pb::Contest& contest, const Roster& roster) {
  const pb::Attempt* first = nullptr;
  int runs = 0;
  int passes = 0;
  for (const pb::Attempt& attempt : earlier.attempts()) {
    if (attempt.retracted() != kDisputed || attempt.purpose() == pb::Attempt::RERUN) continue;
    if (first == nullptr) first = &attempt;
    ++runs;
    if (!attempt.has_failure()) ++passes;
  }
  const uint32_t card = finding.attempts(0).card();
  const uint32_t accused_number = first == nullptr ? card : first->card();
  if (runs >= kMostRuns || std::cmp_greater_equal(accused_number, contest.cards_size())) {
    return std::nullopt;
  }
  const std::string& accused = contest.cards(static_cast<int>(accused_number));

  if (card != accused_number) {
    if (!Passes(finding) || !roster.contains(accused)) return std::nullopt;
    if (passes + 1 < kRoundsToConvict) return Retrial{accused, kAccused};
    // Cards with no UUID go by their address, which other machines may share.
    return roster.at(accused) == 1 ? std::optional(Retrial{accused, kVerdict}) : std::nullopt;
  }
  if (EndsInFaultOnCard(finding) && HasOther(roster, accused)) return Retrial{accused, kElsewhere};
  if (first != nullptr && Passes(finding)) MarkFlaky(*first, finding);
  return std::nullopt;
}

}  // namespace winnow
