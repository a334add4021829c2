#include "coordinator/contest.h"

#include <algorithm>

#include "proto/outcome.h"

namespace winnow {

Contest::Contest(Store& store, JobAccount& account, Space space, pb::Contest record)
    : field_(store, account, std::move(record)),
      policy_(Policy::For(field_, std::move(space))),
      inquest_(field_, *policy_) {}

bool Contest::restless() const {
  if (!active() || !policy_->knows_space()) return false;
  return in_heats() && !agenda().finished() ? agenda().searching() : quiet();
}

bool Contest::unattended() const {
  return active() && field_.leases().empty() && in_heats() && !agenda().dealt();
}

bool Contest::IsOverdue(uint64_t lease) const { return active() && agenda().IsOverdue(lease); }

void Contest::Found() {
  policy_->Found();
  field_.store().Add(record(), LineageOf(field_.job(), record()));
}

void Contest::Begin(Duration now, const pb::Contest* previous) {
  policy_->Begin(now, previous);
  inquest_.Begin();
}

std::optional<pb::Lease> Contest::GrantUrgent(const Demand& demand, const Roster& roster) {
  std::optional<pb::Lease> lease =
      demand.suspect ? inquest_.DealSuspect(demand) : inquest_.DealRetrial(demand, roster);
  if (lease) return Issue(*std::move(lease), demand.card);
  return demand.suspect ? std::nullopt : GrantFinal(demand, roster, /*idle=*/false);
}

std::optional<pb::Lease> Contest::GrantFinal(const Demand& demand, const Roster& roster,
                                             bool idle) {
  if (!field_.final_waits() || inquest_.suspects_final()) return std::nullopt;
  if (!policy_->GivesFinal(demand.card, roster, idle)) return std::nullopt;
  return Issue(field_.FinalLease(demand.lease), demand.card);
}

StatusOr<std::optional<pb::Lease>> Contest::Grant(const Demand& demand, size_t cards) {
  RETURN_IF_ERROR(policy_->fault());
  if (!in_heats()) return std::nullopt;
  ASSIGN_OR_RETURN(std::optional<pb::Lease> lease, policy_->Deal(demand, cards, inquest_.cap()));
  if (!lease) return std::nullopt;
  inquest_.Dealt(lease->indices_size());
  return Issue(*std::move(lease), demand.card);
}

void Contest::Adopt(const pb::Lease& lease) {
  field_.Hold(lease);
  if (lease.purpose() != pb::Lease::FINAL) field_.agenda().Adopt(lease);
  changed_ |= inquest_.Adopt(lease) || field_.account().shares_fate;
}

StatusOr<bool> Contest::Review(Duration now) {
  RETURN_IF_ERROR(policy_->fault());
  if (!policy_->knows_space()) return false;
  if (Status verdict = inquest_.JudgeFinal(); !verdict.ok()) {
    changed_ = true;
    return verdict;
  }
  RETURN_IF_ERROR(field_.agenda().Review(now));
  // A lease that is out may still find that its last heats drifted.
  if ((in_heats() && !agenda().finished()) || !quiet()) return false;
  if (agenda().partial()) field_.record().set_partial(true);
  policy_->Judge();
  changed_ = true;
  return true;
}

void Contest::Apply(pb::Entry& entry, const Roster& roster) {
  if (done()) return;
  changed_ = true;
  field_.ledger().Charge(entry);
  if (!policy_->Receive(entry)) return;
  if (entry.has_ranking()) {
    ApplyFinal(entry, roster);
    return;
  }
  // A heat in the same entry as the drift that voids it was taken before the drift was seen.
  for (const pb::Entry::Finding& finding : entry.findings()) {
    const bool recorded =
        finding.index() < policy_->size() && inquest_.Hear(finding, entry.lease(), roster);
    if (recorded && field_.in(pb::Contest::FINAL)) field_.Enter(pb::Contest::HEATS);
  }
  if (!field_.in(pb::Contest::HEATS)) return;
  for (const Index index : entry.drifted()) {
    field_.Reopen(index, "the card's speed drifted while it was timed", /*thorough=*/false);
  }
  if (!active()) return;
  for (const Index index : entry.handed_back()) field_.agenda().TakeBack(index, entry.lease());
}

void Contest::Release(uint64_t lease) {
  field_.Release(lease);
  changed_ |= record().has_suspicion();
}

bool Contest::Blame(uint64_t lease, const Loss& loss) {
  changed_ = true;
  return inquest_.Blame(lease, loss);
}

bool Contest::BlameCrash(const Loss& loss) {
  if (!record().has_suspicion()) return false;
  changed_ = true;
  return inquest_.BlameCrash(loss);
}

bool Contest::Redo(const pb::Entry::Taint& taint) {
  bool any = false;
  for (const Index index : taint.indices()) {
    if (field_.ledger().RetractFrom(taint.card_number(), index, "its card was found to be sick")) {
      field_.Requeue(index, /*thorough=*/false);
      any = true;
    }
  }
  if (!any) return false;
  const bool was_done = done();
  policy_->ForgetFinals();
  field_.Enter(pb::Contest::HEATS);
  changed_ = true;
  return was_done;
}

void Contest::Abandon() {
  if (done()) return;
  field_.record().set_partial(true);
  field_.Enter(pb::Contest::DONE);
  changed_ = true;
}

void Contest::Save() {
  if (!std::exchange(changed_, false)) return;
  pb::Contest& record = field_.record();
  if (active()) record.set_resume_from(agenda().floor());
  if (done() && record.ended_unix_ms() == 0) record.set_ended_unix_ms(field_.account().unix_ms);
  policy_->Saving();
  inquest_.Saving();
  field_.store().Put(record);
}

pb::Lease Contest::Issue(pb::Lease lease, const std::string& card) {
  lease.set_job(record().job());
  lease.set_contest(record().id());
  lease.set_problem(record().problem());
  lease.set_card(card);
  lease.set_card_number(CardNumber(card));
  const JobAccount& account = field_.account();
  lease.set_priority(account.status.record().priority());
  lease.set_submitter(account.status.record().submitter());
  policy_->Describe(lease);
  field_.Hold(lease);
  changed_ |= account.shares_fate;
  return lease;
}

uint32_t Contest::CardNumber(const std::string& card) {
  const auto number = std::ranges::find(record().cards(), card) - record().cards().begin();
  if (number == record().cards_size()) {
    field_.record().add_cards(card);
    changed_ = true;
  }
  return number;
}

void Contest::ApplyFinal(const pb::Entry& entry, const Roster& roster) {
  inquest_.FinalReturned();
  if (!field_.in(pb::Contest::FINAL)) return;
  // Without one of its finalists, they are chosen anew and the next best moves up.
  const auto in_space = [&](const auto& one) { return one.index() < policy_->size(); };
  const auto& places = entry.ranking().places();
  bool stands = !places.empty() && std::ranges::all_of(places, in_space) &&
                field_.IsCurrent(entry.lease(), entry.ranking());
  for (const pb::Entry::Finding& finding : entry.findings()) {
    if (!in_space(finding)) continue;
    const std::optional<pb::Result> result = inquest_.Hear(finding, entry.lease(), roster);
    stands = stands && result && !Deciding(*result)->has_failure();
  }
  const bool over = stands && policy_->TakeFinal(entry.ranking());
  field_.Enter(over ? pb::Contest::DONE : pb::Contest::HEATS);
}

}  // namespace winnow
