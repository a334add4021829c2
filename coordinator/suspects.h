#pragma once

#include <absl/container/btree_map.h>

#include <limits>
#include <vector>

#include "core/units.h"
#include "proto/records.pb.h"

namespace winnow {

// A worker that vanished without a goodbye, or a card that fell sick.
struct Loss {
  uint64_t id = 0;
  // It is known to have got its lease. One that was frozen or cut off before that may not have.
  bool witnessed = true;
};

// Records a loss as nobody's doing, unless it has suspects.
void CloseIfUnsuspected(uint64_t loss, pb::JobRecord& job);

// The candidates of one contest that were out when a worker was lost, and must run alone.
//
// One is guilty when several workers in a row are lost with nothing else in hand. Workers also die
// by chance, so each recent loss whose suspects all proved innocent raises that number, and a
// suspect waits between runs, which gives such losses time to show.
class Suspects {
 public:
  // Stands for the contest's final.
  static constexpr Index kFinal = std::numeric_limits<Index>::max();
  // A lease of more candidates than this makes no suspects: they go out again in smaller ones.
  static constexpr size_t kFew = 64;

  // The job's record outlives this, and its wall time is the clock.
  Suspects(const pb::Suspicion& stored, pb::JobRecord& job);

  bool empty() const { return suspects_.empty(); }
  bool Has(Index index) const { return suspects_.contains(index); }
  std::vector<Index> All() const;
  // Those that have waited long enough, the least suspected first.
  std::vector<Index> Rested() const;

  // It was out, among others.
  void Add(Index index, const Loss& loss);
  // It was out alone.
  void Strike(Index index, const Loss& loss);
  // If it is guilty, forgets it and returns how many losses it has caused. Otherwise 0.
  uint32_t Convict(Index index);
  // It has an outcome, or its worker was not lost after all.
  void Acquit(Index index);
  // The same, unless it has been lost alone.
  bool Excuse(Index index);

  // So many candidates were out in leases too large to make suspects of.
  void Narrow(uint64_t count) { narrow_ += count; }
  size_t cap() const { return narrow_ > 0 ? kFew : std::numeric_limits<size_t>::max(); }
  void Dealt(uint64_t count) { narrow_ -= std::min(narrow_, count); }

  pb::Suspicion Stored() const;

 private:
  struct Suspect {
    pb::Suspicion::Suspect record;
    Duration rested{0};
  };

  void Rest(Suspect& suspect) const;

  pb::JobRecord& job_;
  absl::btree_map<Index, Suspect> suspects_;
  uint64_t narrow_;
};

}  // namespace winnow
