// Which job a card's next lease is of, and which leases are taken back.
#include <algorithm>

#include "coordinator/scheduler.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr size_t kMaxLeaseSize = 4096;
// A lease's id starts with the epoch.
constexpr int kEpochShift = 64 - Store::kEpochBits;

}  // namespace

Scheduler::Claim Scheduler::ClaimOf(const OpenJob& job) {
  const pb::JobRecord& record = job.record();
  return {-int64_t{record.priority()}, shares_[record.submitter()], loads_[record.id()].leases};
}

void Scheduler::Deal(bool tick) {
  std::set<CardId> stirred = std::exchange(stirred_, {});
  std::vector<OpenJob*> order;
  for (const auto& [id, job] : jobs_) {
    if (job->running() && !job->record().paused()) order.push_back(job.get());
  }
  if (order.empty()) return;
  const auto sort = [&] {
    std::ranges::sort(order, {}, [&](const OpenJob* job) {
      return std::pair(ClaimOf(*job), job->record().id());
    });
  };
  sort();

  // The emptiest go first, or one that has just handed work back would be dealt it again.
  std::vector<std::pair<size_t, std::set<CardId>::iterator>> cards;
  for (auto card = wanting_.begin(); card != wanting_.end(); ++card) {
    cards.emplace_back(Unfinished(*card), card);
  }
  std::ranges::stable_sort(cards, {}, [](const auto& card) { return card.first; });
  for (const auto& entry : cards) {
    const CardId& card = *entry.second;
    if (std::ranges::none_of(order, [&](OpenJob* job) { return Deal(card, *job); })) continue;
    wanting_.erase(entry.second);
    sort();
  }

  if (order.size() < 2) return;
  if (tick) {
    for (const auto& [card, jobs] : backlogs_) stirred.insert(card);
  }
  for (const CardId& card : stirred) {
    if (CutIn(card, order)) sort();
  }
}

bool Scheduler::Deal(const CardId& card, OpenJob& job) {
  const Worker& worker = workers_[card.first];
  if (worker.draining) return false;
  Demand demand{
      .lease = NewLeaseId(), .card = card.second, .most = worker.slots, .slots = worker.slots};
  const auto turn = isolation_.TurnOf(card.first, card.second, job, worker.leases.empty());
  if (turn == Isolation::Turn::kWait) return false;
  demand.suspect = turn == Isolation::Turn::kSuspect;
  const auto pace = worker.paces.find({job.record().id(), card.second});
  if (pace != worker.paces.end()) {
    demand.most = std::clamp<size_t>(kLeaseTime / pace->second, 1, kMaxLeaseSize);
  }
  std::optional<pb::Lease> lease = job.Grant(card.first, demand, now_, output_.again);
  if (!lease) return false;
  lease->set_submitter(job.record().submitter());
  Hold(card.first, *lease);
  if (const auto backlog = backlogs_.find(card); backlog != backlogs_.end()) {
    backlog->second.insert(lease->job());
  }
  *Send(card.first).mutable_lease() = *std::move(lease);
  return true;
}

// A card that is stocked with slow candidates may not ask again for minutes.
bool Scheduler::CutIn(const CardId& card, const std::vector<OpenJob*>& order) {
  const auto backlog = backlogs_.find(card);
  if (backlog == backlogs_.end() || wanting_.contains(card)) return false;
  const auto queued = std::ranges::find_if(
      order, [&](const OpenJob* job) { return backlog->second.contains(job->record().id()); });
  if (queued == order.end()) return false;
  const Claim bar = ClaimOf(**queued);
  return std::any_of(order.begin(), queued,
                     [&](OpenJob* job) { return ClaimOf(*job) < bar && Deal(card, *job); });
}

uint64_t Scheduler::NewLeaseId() {
  return (epoch_ << kEpochShift) | (ids_() >> Store::kEpochBits) | 1;  // 0 would mean no lease.
}

bool Scheduler::IsOfThisEpoch(uint64_t lease) const {
  return epoch_ == 0 || lease >> kEpochShift == epoch_;
}

size_t Scheduler::Unfinished(const CardId& card) const {
  const auto held = held_.find(card);
  if (held == held_.end()) return 0;
  size_t unfinished = 0;
  for (const uint64_t lease : held->second) unfinished += leases_.at(lease).left;
  return unfinished;
}

// A card that still wants after the deal takes over from one that holds more than it can be
// running. That is one candidate on a GPU and one for each slot on a host; only an empty card
// presumes the first.
void Scheduler::RecallForIdleCards() {
  if (wanting_.empty()) return;
  std::vector<CardId> takers(wanting_.begin(), wanting_.end());
  std::erase_if(takers, [&](const CardId& card) {
    return workers_[card.first].draining || isolation_.Holds(card.first);
  });
  std::set<std::pair<uint64_t, std::string>> unserved;  // By job and device class.
  const auto find_taker = [&](const Lease& lease) {
    OpenJob& job = *jobs_[lease.job];
    const Contest* contest = job.Find(lease.contest);
    if (contest == nullptr) return false;
    const std::pair division(lease.job, Name(contest->record().device_class()));
    if (unserved.contains(division)) return false;
    const size_t held = Unfinished(lease.card);
    if (held < 2) return false;
    const bool overfull = held > workers_[lease.card.first].slots;
    bool served = false;
    const auto taker = std::ranges::find_if(takers, [&](const CardId& card) {
      if (!job.Serves(card.first, card.second, lease.contest)) return false;
      served = true;
      const size_t own = Unfinished(card);
      return own == 0 || (overfull && own < workers_[card.first].slots && own + 1 < held);
    });
    if (!served) unserved.insert(division);
    if (taker == takers.end()) return false;
    takers.erase(taker);
    return true;
  };

  for (const auto& [card, leases] : held_) {
    std::set<uint64_t> contests;  // That have a taker.
    for (const uint64_t id : leases) {
      const Lease& lease = leases_[id];
      if (now_ - lease.since < 2 * kLeaseTime) continue;
      if (!contests.contains(lease.contest) && !find_taker(lease)) continue;
      contests.insert(lease.contest);
      Recall(id);
    }
  }
}

void Scheduler::Recall(uint64_t id) {
  Lease& lease = leases_[id];
  if (now_ - lease.since < kLeaseTime) return;
  lease.since = now_;
  Send(lease.card.first).set_recall(id);
}

}  // namespace winnow
