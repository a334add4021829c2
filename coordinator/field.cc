#include "coordinator/field.h"

#include <algorithm>

namespace winnow {

Field::Field(Store& store, JobAccount& account, pb::Contest record)
    : store_(store),
      account_(account),
      record_(std::move(record)),
      ledger_(store, account, record_) {}

void Field::Begin(const Space& space, Duration now) {
  agenda_ = std::make_unique<Agenda>(store_, job(), record_, space, now);
}

void Field::Enter(pb::Contest::Phase phase) {
  record_.set_phase(phase);
  finalists_.clear();
  last_final_ = 0;
  if (phase == pb::Contest::DONE) {
    agenda_.reset();
  } else {
    record_.clear_ended_unix_ms();
  }
}

void Field::EnterFinal(std::vector<Index> finalists) {
  Enter(finalists.empty() ? pb::Contest::DONE : pb::Contest::FINAL);
  finalists_ = std::move(finalists);
}

std::optional<pb::Result> Field::Record(const pb::Entry::Finding& finding, uint64_t lease) {
  std::optional<pb::Result> result = ledger_.Record(finding, SayOf(lease));
  if (result && active()) {
    agenda_->history().NoteStaleness(finding.index(), *result, record_);
    agenda_->Close(finding.index(), *result);
  }
  return result;
}

Ledger::Say Field::SayOf(uint64_t lease) const {
  const auto held = leases_.find(lease);
  if (held == leases_.end()) return Ledger::Say::kNone;
  return held->second.purpose == pb::Lease::SURVEY ? Ledger::Say::kAnyCard : Ledger::Say::kOwnCard;
}

void Field::Requeue(Index index, bool thorough) {
  record_.set_resume_from(std::min(record_.resume_from(), index));
  if (active()) agenda_->Reopen(index, thorough);
}

void Field::Reopen(Index index, std::string_view reason, bool thorough) {
  if (ledger_.Retract(index, reason)) Requeue(index, thorough);
}

pb::Lease Field::FinalLease(uint64_t id) {
  last_final_ = id;
  pb::Lease lease;
  lease.set_id(id);
  lease.set_purpose(pb::Lease::FINAL);
  lease.mutable_indices()->Add(finalists_.begin(), finalists_.end());
  if (record_.incumbent().has_index()) lease.set_incumbent(record_.incumbent().index());
  return lease;
}

bool Field::IsCurrent(uint64_t lease, const pb::Ranking& ranking) const {
  if (lease == last_final_) return true;
  const auto placed = [&](Index index) {
    return std::ranges::count(ranking.places(), index, &pb::Ranking::Place::index) != 0;
  };
  // A restart forgets the finalists, but not the leader.
  if (finalists_.empty()) return !record_.has_leader() || placed(record_.leader());
  return std::ranges::all_of(finalists_, placed);
}

void Field::Hold(const pb::Lease& lease) {
  leases_[lease.id()] = {.indices = {lease.indices().begin(), lease.indices().end()},
                         .card = lease.card_number(),
                         .purpose = lease.purpose(),
                         .alone = lease.alone()};
}

void Field::Release(uint64_t lease) {
  const auto released = leases_.extract(lease);
  if (!released || !active()) return;
  for (const Index index : released.mapped().indices) agenda_->TakeBack(index, lease);
}

}  // namespace winnow
