#pragma once

#include <map>
#include <random>
#include <set>
#include <tuple>
#include <vector>

#include "coordinator/fleet.h"

namespace winnow {

// Decides which job a card's next lease is of, and which leases are taken back for idle cards.
class Allotter {
 public:
  // Both outlive it.
  Allotter(Fleet& fleet, std::mt19937_64& ids) : fleet_(fleet), ids_(ids) {}

  // The store's; a lease's id starts with it.
  void set_epoch(uint64_t epoch) { epoch_ = epoch; }
  // Whether it was granted since the store was last restored from a backup.
  bool IsOfThisEpoch(uint64_t lease) const;

  void Want(const CardId& card) { wanting_.insert(card); }
  void NoteBacklog(WorkerId worker, const pb::Backlog& backlog);
  void Lost(WorkerId worker);

  // Serves the cards that want a lease, from the jobs that may have one. On a `tick`, it also looks
  // at those that do not. Returns whether trying again may help without any event.
  bool Deal(std::vector<OpenJob*> jobs, Duration now, bool tick);

 private:
  // The lower, the more a job is owed: by priority, its submitter's leases, and its own.
  using Claim = std::tuple<int64_t, size_t, size_t>;

  Claim ClaimOf(const OpenJob& job) const;
  void SortByClaim(std::vector<OpenJob*>& jobs) const;
  bool Offer(const CardId& card, OpenJob& job);
  const pb::Lease* Grant(const CardId& card, OpenJob& job, size_t most);
  bool CutIn(const CardId& card, const std::vector<OpenJob*>& jobs);
  void RecallForIdleCards();

  Fleet& fleet_;
  std::mt19937_64& ids_;
  uint64_t epoch_ = 0;
  std::set<CardId> wanting_;
  std::map<CardId, std::set<uint64_t>> backlogs_;  // Jobs.
  std::set<CardId> stirred_;                       // Whose backlog is news.
  // Of the deal that is going on.
  Duration now_{0};
  bool again_ = false;
};

}  // namespace winnow
