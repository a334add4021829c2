#include "coordinator/allotter.h"

#include <algorithm>

#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr size_t kMaxLeaseSize = 4096;
constexpr int kMostLeasesAtOnce = 64;
constexpr int kEpochShift = 64 - Store::kEpochBits;

}  // namespace

bool Allotter::IsOfThisEpoch(uint64_t lease) const {
  return epoch_ == 0 || lease >> kEpochShift == epoch_;
}

void Allotter::NoteBacklog(WorkerId worker, const pb::Backlog& backlog) {
  const CardId card(worker, backlog.card());
  backlogs_[card] = {backlog.jobs().begin(), backlog.jobs().end()};
  stirred_.insert(card);
}

void Allotter::Lost(WorkerId worker) {
  const CardId first(worker, "");
  const CardId beyond(worker + 1, "");
  wanting_.erase(wanting_.lower_bound(first), wanting_.lower_bound(beyond));
  backlogs_.erase(backlogs_.lower_bound(first), backlogs_.lower_bound(beyond));
}

bool Allotter::Deal(std::vector<OpenJob*> jobs, Duration now, bool tick) {
  std::set<CardId> stirred = std::exchange(stirred_, {});
  if (jobs.empty()) return false;
  now_ = now;
  SortByClaim(jobs);

  // The emptiest go first, or one that has just handed work back would be dealt it again.
  std::vector<std::pair<size_t, std::set<CardId>::iterator>> cards;
  cards.reserve(wanting_.size());
  for (auto card = wanting_.begin(); card != wanting_.end(); ++card) {
    cards.emplace_back(fleet_.Unfinished(*card), card);
  }
  std::ranges::stable_sort(cards, {}, [](const auto& card) { return card.first; });
  for (const auto& entry : cards) {
    const CardId& card = *entry.second;
    if (std::ranges::none_of(jobs, [&](OpenJob* job) { return Offer(card, *job); })) continue;
    wanting_.erase(entry.second);
    SortByClaim(jobs);
  }

  if (jobs.size() > 1) {
    if (tick) {
      for (const auto& [card, queued] : backlogs_) stirred.insert(card);
    }
    for (const CardId& card : stirred) {
      if (CutIn(card, jobs)) SortByClaim(jobs);
    }
  }
  if (tick && !wanting_.empty()) RecallForIdleCards();
  return std::exchange(again_, false);
}

Allotter::Claim Allotter::ClaimOf(const OpenJob& job) const {
  return {-int64_t{job.record().priority()}, fleet_.ShareOf(job), fleet_.LeasesOf(job)};
}

void Allotter::SortByClaim(std::vector<OpenJob*>& jobs) const {
  std::ranges::sort(jobs, {},
                    [&](const OpenJob* job) { return std::pair(ClaimOf(*job), job->id()); });
}

// Returns whether the job had a lease for the card. A sweep's problems may each be too small to
// fill one, and then the card gets several, or it would wait for a round trip between them.
bool Allotter::Offer(const CardId& card, OpenJob& job) {
  const Fleet::Worker& worker = fleet_.workers.at(card.first);
  size_t most = worker.slots();
  if (const auto pace = worker.paces.find({job.id(), card.second}); pace != worker.paces.end()) {
    most = std::clamp<size_t>(kLeaseTime / pace->second, 1, kMaxLeaseSize);
  }
  size_t dealt = 0;
  for (int leases = 0; leases < kMostLeasesAtOnce && dealt < most; ++leases) {
    const pb::Lease* lease = Grant(card, job, most - dealt);
    if (lease == nullptr) return leases > 0;
    dealt += lease->indices_size();
    const bool more_problems = std::cmp_less(lease->problem() + 1, job.job().problems_size());
    if (lease->purpose() != pb::Lease::CASES || !more_problems || dealt >= lease->reach()) break;
  }
  return true;
}

// The lease that is to be sent, or null.
const pb::Lease* Allotter::Grant(const CardId& card, OpenJob& job, size_t most) {
  const Fleet::Worker& worker = fleet_.workers.at(card.first);
  if (worker.draining) return nullptr;
  const auto turn = fleet_.isolation.TurnOf(card.first, card.second, job, worker.leases.empty());
  if (turn == Isolation::Turn::kWait) return nullptr;
  // An id of 0 would mean no lease.
  const Demand demand{.lease = (epoch_ << kEpochShift) | (ids_() >> Store::kEpochBits) | 1,
                      .card = card.second,
                      .most = most,
                      .slots = worker.slots(),
                      .suspect = turn == Isolation::Turn::kSuspect};
  std::optional<pb::Lease> lease = job.Grant(card.first, demand, now_, again_);
  if (!lease) return nullptr;
  fleet_.Hold(card.first, job, *lease, now_);
  if (const auto backlog = backlogs_.find(card); backlog != backlogs_.end()) {
    backlog->second.insert(job.id());
  }
  pb::ToWorker& message = fleet_.Send(card.first);
  *message.mutable_lease() = *std::move(lease);
  return &message.lease();
}

// A card that is stocked with slow candidates may not ask again for minutes.
bool Allotter::CutIn(const CardId& card, const std::vector<OpenJob*>& jobs) {
  const auto backlog = backlogs_.find(card);
  if (backlog == backlogs_.end() || wanting_.contains(card)) return false;
  const auto queued = std::ranges::find_if(
      jobs, [&](const OpenJob* job) { return backlog->second.contains(job->id()); });
  if (queued == jobs.end()) return false;
  const Claim bar = ClaimOf(**queued);
  return std::any_of(jobs.begin(), queued,
                     [&](OpenJob* job) { return ClaimOf(*job) < bar && Offer(card, *job); });
}

// A card that still wants after the deal takes over from one that holds more than it can be
// running. That is one candidate on a GPU and one for each slot on a host; only an empty card
// presumes the first.
void Allotter::RecallForIdleCards() {
  const auto slots_of = [&](const CardId& card) { return fleet_.workers.at(card.first).slots(); };
  std::vector<CardId> takers(wanting_.begin(), wanting_.end());
  std::erase_if(takers, [&](const CardId& card) {
    return fleet_.workers.at(card.first).draining || fleet_.isolation.Holds(card.first);
  });
  std::set<std::pair<uint64_t, std::string>> unserved;  // By job and device class.
  const auto find_taker = [&](const Fleet::Lease& lease) {
    const Contest* contest = lease.job->Find(lease.contest);
    if (contest == nullptr) return false;
    const std::pair division(lease.job->id(), Name(contest->record().device_class()));
    if (unserved.contains(division)) return false;
    const size_t held = fleet_.Unfinished(lease.card);
    if (held < 2) return false;
    const bool overfull = held > slots_of(lease.card);
    bool served = false;
    const auto taker = std::ranges::find_if(takers, [&](const CardId& card) {
      if (!lease.job->Serves(card.first, card.second, lease.contest)) return false;
      served = true;
      const size_t own = fleet_.Unfinished(card);
      return own == 0 || (overfull && own < slots_of(card) && own + 1 < held);
    });
    if (!served) unserved.insert(division);
    if (taker == takers.end()) return false;
    takers.erase(taker);
    return true;
  };

  for (const auto& [card, leases] : fleet_.held()) {
    std::set<uint64_t> contests;  // That have a taker.
    for (const uint64_t id : leases) {
      const Fleet::Lease& lease = fleet_.leases().at(id);
      if (now_ - lease.since < 2 * kLeaseTime) continue;
      if (!contests.contains(lease.contest) && !find_taker(lease)) continue;
      contests.insert(lease.contest);
      fleet_.Recall(id, now_);
    }
  }
}

}  // namespace winnow
