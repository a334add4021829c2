#include "coordinator/inquest.h"

#include <fmt/core.h>

#include <algorithm>

namespace winnow {
namespace {

// The card that a retrial waits for may be drained, or busy with a more urgent job.
constexpr Duration kRetrialPatience = std::chrono::minutes(5);

std::string Deed(uint32_t losses) {
  return fmt::format("took down its worker or its card {} times while running alone", losses);
}

}  // namespace

Inquest::Inquest(Field& field, Policy& policy)
    : field_(field),
      policy_(policy),
      suspects_(field.record().suspicion(), *field.account().status.mutable_record()) {}

void Inquest::Begin() {
  for (const Index index : suspects_.All()) {
    if (index != Suspects::kFinal) field_.agenda().SetAside(index);
  }
}

bool Inquest::Adopt(const pb::Lease& lease) {
  if (lease.alone() || suspects_.empty()) return false;
  // Its worker was only out of reach.
  if (lease.purpose() == pb::Lease::FINAL) return suspects_.Excuse(Suspects::kFinal);
  for (const Index index : lease.indices()) {
    if (suspects_.Excuse(index)) field_.agenda().PutBack(index);
  }
  return true;
}

std::optional<pb::Result> Inquest::Hear(const pb::Entry::Finding& finding, uint64_t lease,
                                        const Roster& roster) {
  const Index index = finding.index();
  const auto dispute = disputes_.find(index);
  const bool disputed = dispute != disputes_.end();
  if (!disputed && !EndsInFaultOnCard(finding)) return Record(finding, lease);
  if (finding.attempts().empty() || (disputed && dispute->second.lease != lease)) {
    return std::nullopt;
  }
  const pb::Result earlier = field_.ResultOf(index);
  const bool decisive = disputed && dispute->second.decisive;
  if (decisive || !Ledger::Accepts(earlier, finding.attempts(0), field_.SayOf(lease))) {
    return Record(finding, lease);
  }
  pb::Entry::Finding weighed = finding;
  const std::optional<Retrial> retrial = Weigh(weighed, earlier, field_.record(), roster);
  if (!retrial) return Record(weighed, lease);

  field_.ledger().RecordRetracted(finding, kDisputed);
  suspects_.Acquit(index);
  field_.Requeue(index, /*thorough=*/true);
  if (field_.active()) {
    disputes_[index] = {.retrial = *retrial, .since = field_.clock()};
    field_.agenda().SetAside(index);
  }
  if (field_.in(pb::Contest::FINAL)) field_.Enter(pb::Contest::HEATS);
  return std::nullopt;
}

bool Inquest::Blame(uint64_t lease, const Loss& loss) {
  if (!field_.leases().contains(lease) || !field_.active()) return false;
  const Field::Held held = field_.leases().at(lease);
  std::vector<Index> out;
  const size_t in_bulk = Outstanding(lease, out);
  field_.Release(lease);
  Narrow(in_bulk);
  for (const Index index : out) Accuse(index, held.alone, held.card, loss);
  return in_bulk > 0 || (held.alone && !out.empty());
}

bool Inquest::BlameCrash(const Loss& loss) {
  const pb::Suspicion stored = field_.record().suspicion();
  Narrow(stored.out_in_bulk());
  const auto is_suspect = [&](Index index) { return suspects_.Has(index); };
  const bool alone = std::ranges::any_of(stored.out(), is_suspect);
  for (const Index index : stored.out()) Accuse(index, alone, /*card=*/0, loss);
  return alone || stored.out_in_bulk() > 0;
}

Status Inquest::JudgeFinal() {
  const uint32_t losses = suspects_.Convict(Suspects::kFinal);
  if (losses == 0) return OkStatus();
  return Broken("the final of {} {}", field_.job().problems(field_.record().problem()).name(),
                Deed(losses));
}

size_t Inquest::WaitingSuspects() const {
  if (suspects_.empty() || !field_.active()) return 0;
  return std::ranges::count_if(suspects_.Rested(), [&](Index index) { return Waits(index); });
}

std::optional<pb::Lease> Inquest::DealSuspect(const Demand& demand) {
  for (const Index index : suspects_.Rested()) {
    if (!Waits(index)) continue;
    pb::Lease lease = index == Suspects::kFinal ? field_.FinalLease(demand.lease)
                                                : LeaseOfOne(index, demand.lease);
    lease.set_alone(true);
    return lease;
  }
  return std::nullopt;
}

std::optional<pb::Lease> Inquest::DealRetrial(const Demand& demand, const Roster& roster) {
  for (auto& [index, dispute] : disputes_) {
    if (!Waits(index)) continue;
    const Retrial& retrial = dispute.retrial;
    const bool suits = retrial.Suits(demand.card, roster);
    if (!suits && field_.clock() - dispute.since < kRetrialPatience) continue;
    dispute.lease = demand.lease;
    dispute.decisive = !suits;
    pb::Lease lease = LeaseOfOne(index, demand.lease);
    lease.set_retrial(true);
    if (retrial.venue == Retrial::Venue::kVerdict && demand.card == retrial.accused) {
      lease.set_quarantine(
          fmt::format("{} failed on it {} times in a row, and passed each time on another card",
                      ToString(policy_.space().ConfigAt(index)), kRoundsToConvict));
    }
    return lease;
  }
  return std::nullopt;
}

void Inquest::Saving() {
  pb::Suspicion stored = suspects_.Stored();
  const JobAccount& account = field_.account();
  const bool running = account.status.record().state() == pb::JobRecord::RUNNING;
  if (account.shares_fate && running && field_.active()) {
    std::vector<Index> out;
    for (const auto& [lease, held] : field_.leases()) {
      stored.set_out_in_bulk(stored.out_in_bulk() + Outstanding(lease, out));
    }
    stored.mutable_out()->Assign(out.begin(), out.end());
  }
  if (field_.in(pb::Contest::DONE) || stored.ByteSizeLong() == 0) {
    field_.record().clear_suspicion();
  } else {
    *field_.record().mutable_suspicion() = std::move(stored);
  }
}

bool Inquest::Waits(Index index) const {
  if (index == Suspects::kFinal) return field_.final_waits();
  return field_.in(pb::Contest::HEATS) && field_.agenda().IsAside(index);
}

pb::Lease Inquest::LeaseOfOne(Index index, uint64_t id) {
  pb::Lease lease;
  lease.set_id(id);
  lease.set_purpose(policy_.purpose());
  lease.set_closing(true);
  field_.agenda().Give(index, lease);
  return lease;
}

size_t Inquest::Outstanding(uint64_t lease, std::vector<Index>& few) const {
  const Field::Held& held = field_.leases().at(lease);
  if (held.purpose == pb::Lease::FINAL) {
    few.push_back(Suspects::kFinal);
  } else if (held.indices.size() > Suspects::kFew) {
    return held.indices.size();
  } else {
    std::ranges::copy_if(held.indices, std::back_inserter(few),
                         [&](Index index) { return field_.agenda().HeldBy(index, lease); });
  }
  return 0;
}

void Inquest::Narrow(size_t count) {
  if (count > 0 && !policy_.ExcuseLoss()) suspects_.Narrow(count);
}

void Inquest::Accuse(Index index, bool alone, uint32_t card, const Loss& loss) {
  if (!alone || !suspects_.Has(index)) {
    suspects_.Add(index, loss);
    disputes_.erase(index);
    if (field_.active() && index != Suspects::kFinal) field_.agenda().SetAside(index);
    return;
  }
  suspects_.Strike(index, loss);
  const uint32_t losses = index == Suspects::kFinal ? 0 : suspects_.Convict(index);
  if (losses == 0) return;
  pb::Entry::Finding finding;
  finding.set_index(index);
  pb::Attempt& attempt = *finding.add_attempts();
  const bool is_case = policy_.purpose() == pb::Lease::CASES;
  attempt.set_purpose(is_case ? pb::Attempt::CHECK : pb::Attempt::HEAT);
  attempt.set_card(card);
  pb::Failure& failure = *attempt.mutable_failure();
  failure.set_outcome(pb::RUN_ERROR);
  failure.set_message(Deed(losses));
  failure.set_crashed(true);
  Record(finding, /*lease=*/0);
}

std::optional<pb::Result> Inquest::Record(const pb::Entry::Finding& finding, uint64_t lease) {
  std::optional<pb::Result> result = field_.Record(finding, lease);
  if (result) {
    suspects_.Acquit(finding.index());
    disputes_.erase(finding.index());
  }
  return result;
}

}  // namespace winnow
