#include "coordinator/agenda.h"

#include <algorithm>

#include "proto/outcome.h"

namespace winnow {

Agenda::Agenda(Store& store, const pb::Job& job, const pb::Contest& contest, const Space& space,
               Duration now)
    : store_(store),
      contest_(contest.id()),
      dealer_(job, contest.problem(), space, contest.resume_from()),
      history_(store, job, contest, space),
      settled_ahead_(0) {
  if (HasBudget(job)) {
    budget_.emplace(job, contest, space, now);
    store.ForEachResult(contest_, [&](Index index, const pb::Result& result) {
      budget_->Observe(index, result);
      // The search might never come back to one whose heat was retracted, and it may be the best.
      if (Deciding(result) == nullptr) Enqueue(index);
    });
  } else if (Total(contest.tally()) > 0) {
    store.ScanResults(contest_, contest.resume_from(), [&](Index, std::string_view) {
      ++settled_ahead_;
      return true;
    });
  }
  for (const Index index : history_.Favourites()) Favour(index);
}

Status Agenda::Fill(pb::Lease& lease, size_t most, size_t slots) {
  const auto room = [&] { return most - lease.indices_size(); };
  for (; !queue_.empty() && room() > 0; queue_.pop_front()) {
    if (HeldBy(queue_.front(), kQueued)) Give(queue_.front(), lease);
  }
  if (budget_) {
    ASSIGN_OR_RETURN(const auto next, budget_->Next(room(), open_.size(), slots));
    for (const Index index : next) {
      if (IsUntouched(index)) Give(index, lease);
    }
    return OkStatus();
  }
  RETURN_IF_ERROR(dealer_.Refill());
  while (room() > 0) {
    const std::optional<Index> index = dealer_.Next();
    if (!index) break;
    if (IsUntouched(*index)) {
      Give(*index, lease);
    } else if (settled_ahead_ > 0) {
      --settled_ahead_;
    }
  }
  return OkStatus();
}

void Agenda::Adopt(const pb::Lease& lease) {
  for (const Index index : lease.indices()) {
    if (HeldBy(index, kQueued) || IsAside(index) || IsUntouched(index)) open_[index] = lease.id();
  }
}

void Agenda::Favour(Index index) {
  if (!dealer_.Includes(index) || !IsUntouched(index)) return;
  // A budget of one config is not to be overspent on favourites.
  if (budget_ && open_.size() >= std::max<uint64_t>(budget_->remaining(), 1)) return;
  ++settled_ahead_;
  Enqueue(index);
}

void Agenda::Reopen(Index index, bool thorough) {
  if (thorough) thorough_.insert(index);
  Enqueue(index);
}

void Agenda::TakeBack(Index index, uint64_t lease) {
  if (!HeldBy(index, lease)) return;
  if (overdue_.erase(index) != 0) {
    open_.erase(index);
    dropped_ = true;
  } else {
    Enqueue(index);
  }
}

void Agenda::Close(Index index, const pb::Result& result) {
  open_.erase(index);
  thorough_.erase(index);
  aside_.erase(index);
  overdue_.erase(index);
  if (budget_) budget_->Observe(index, result);
}

void Agenda::SetAside(Index index) {
  aside_.insert(index);
  Enqueue(index);
}

Status Agenda::Review(Duration now) {
  const bool was_late = budget_ && budget_->late();
  RETURN_IF_ERROR(budget_ ? budget_->Review(now) : dealer_.Refill());
  if (budget_ && budget_->late() && !was_late) GiveUpUntried();
  while (!queue_.empty() && !HeldBy(queue_.front(), kQueued)) queue_.pop_front();
  return OkStatus();
}

bool Agenda::IsOverdue(uint64_t lease) const {
  return std::ranges::any_of(overdue_, [&](Index index) { return HeldBy(index, lease); });
}

bool Agenda::HeldBy(Index index, uint64_t lease) const {
  const auto found = open_.find(index);
  return found != open_.end() && found->second == lease;
}

bool Agenda::dealt() const {
  return queue_.empty() && (budget_ ? budget_->over() : dealer_.exhausted());
}

uint64_t Agenda::remaining() const {
  if (budget_)
    return std::max<uint64_t>(open_.size(), std::min(budget_->remaining(), budget_->untried()));
  return open_.size() + dealer_.remaining() - std::min(dealer_.remaining(), settled_ahead_);
}

uint64_t Agenda::undealt() const { return remaining() - open_.size() + queue_.size(); }

Index Agenda::floor() const {
  return open_.empty() ? dealer_.floor() : std::min(dealer_.floor(), open_.begin()->first);
}

bool Agenda::IsUntouched(Index index) {
  return !open_.contains(index) && Deciding(store_.Result(contest_, index)) == nullptr;
}

void Agenda::Enqueue(Index index) {
  overdue_.erase(index);
  const bool aside = aside_.contains(index);
  open_[index] = aside ? kAside : kQueued;
  if (!aside) queue_.push_back(index);
}

// One whose heat was retracted may be the best, and a suspect has to be cleared.
void Agenda::GiveUpUntried() {
  for (const auto& [index, lease] : absl::btree_map<Index, uint64_t>(open_)) {
    if (aside_.contains(index) || !store_.Result(contest_, index).attempts().empty()) continue;
    overdue_.insert(index);
    TakeBack(index, kQueued);
  }
}

void Agenda::Give(Index index, pb::Lease& lease) {
  open_[index] = lease.id();
  lease.add_indices(index);
  if (thorough_.contains(index)) {
    lease.add_thorough(index);
  } else {
    history_.AddPriors(index, lease);
  }
}

}  // namespace winnow
