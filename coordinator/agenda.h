#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>
#include <optional>

#include "coordinator/budget.h"
#include "coordinator/dealer.h"
#include "coordinator/history.h"
#include "coordinator/store.h"
#include "proto/protocol.pb.h"

namespace winnow {

// The candidates of one contest that have no outcome yet: which come next, and which lease holds
// which. None of this is stored, since it follows from the results.
class Agenda {
 public:
  // The store, the job and the contest's record outlive the agenda.
  Agenda(Store& store, const pb::Job& job, const pb::Contest& contest, const Space& space,
         Duration now);

  // Puts up to `most` candidates into the lease, with what earlier jobs know of them.
  Status Fill(pb::Lease& lease, size_t most, size_t slots);
  // Takes note of a lease that a worker has held since before this agenda was made.
  void Adopt(const pb::Lease& lease);

  // Moves a likely winner to the front, if the job asks for it and it has not run.
  void Favour(Index index);
  // The candidate has lost its outcome, and goes next.
  void Reopen(Index index, bool thorough);
  // Its lease will not run it after all, so it goes next unless another has it.
  void TakeBack(Index index, uint64_t lease);
  void Close(Index index, const pb::Result& result);

  // Until it is closed or put back, Fill passes over the candidate, and only Give deals it.
  void SetAside(Index index);
  void PutBack(Index index) { aside_.erase(index); }
  // It is set aside, and no lease holds it.
  bool IsAside(Index index) const { return HeldBy(index, kAside); }
  void Give(Index index, pb::Lease& lease);

  // Must be called between uses, to look ahead and to let a budget run out.
  Status Review(Duration now);

  const History& history() const { return history_; }
  const std::optional<Budget>& budget() const { return budget_; }
  // The lease holds candidates for which the budget no longer has time.
  bool IsOverdue(uint64_t lease) const;
  bool HeldBy(Index index, uint64_t lease) const;
  // Nothing is left to deal, though leases may still hold candidates.
  bool dealt() const;
  bool finished() const { return dealt() && open_.empty(); }
  // More may turn up without any result coming in.
  bool searching() const { return !budget_ && !dealer_.exhausted(); }
  bool partial() const { return dropped_ || (budget_ && budget_->partial()); }
  // About how many have no outcome, and how many of those no lease holds.
  uint64_t remaining() const;
  uint64_t undealt() const;
  // Every candidate below this index has an outcome.
  Index floor() const;

 private:
  // In place of a lease.
  static constexpr uint64_t kQueued = 0;
  static constexpr uint64_t kAside = 2;

  bool IsUntouched(Index index);
  void Enqueue(Index index);
  void GiveUpUntried();

  Store& store_;
  const uint64_t contest_;
  Dealer dealer_;
  std::optional<Budget> budget_;  // Deals in place of the dealer.
  History history_;
  absl::btree_map<Index, uint64_t> open_;  // To the lease that holds it, or kQueued.
  std::deque<Index> queue_;                // Those that are kQueued, among some that no longer are.
  absl::flat_hash_set<Index> thorough_;
  absl::flat_hash_set<Index> aside_;
  // Were out when the time ran out, and are not dealt again if they come back.
  absl::flat_hash_set<Index> overdue_;
  bool dropped_ = false;    // One has.
  uint64_t settled_ahead_;  // Have an outcome, and the dealer has yet to come to them.
};

}  // namespace winnow
