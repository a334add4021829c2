#pragma once

#include <optional>
#include <vector>

#include "core/search.h"
#include "core/space.h"
#include "core/status.h"
#include "core/units.h"
#include "proto/protocol.pb.h"

namespace winnow {

inline bool HasBudget(const pb::Job& job) {
  return job.options().budget_configs() != 0 || job.options().budget_ns() != 0;
}

// Spends one contest's part of a job's budget on the most promising configs. Reused results are
// free, so a later job with a budget carries on where this one stopped.
class Budget {
 public:
  // The job and the contest's record outlive the budget.
  Budget(const pb::Job& job, const pb::Contest& contest, Space space, Duration now);

  void Observe(Index index, const pb::Result& result);

  // Up to `most` more configs, given how many are `open` and how many a worker can compile at once.
  // It holds back while the search has yet to learn from those that are open.
  StatusOr<std::vector<Index>> Next(size_t most, size_t open, size_t slots);

  // Ends the dealing if the time is up, or the configs are all paid for.
  Status Review(Duration now);
  bool over() const { return over_; }
  // What is left of the time is for the final, so heats that have not begun should not.
  bool late() const { return late_; }
  // How many finalists there is time for.
  size_t most_finalists() const;
  // The device time that each config of the lease may take, or 0 if there is no limit.
  Duration AllowanceIn(const pb::Lease& lease) const;
  // Once over: whether configs were left untried.
  bool partial() const { return partial_; }
  // How many it expects to pay for still, those that are open included.
  uint64_t remaining() const;
  // At most so many configs have no outcome.
  uint64_t untried() const;

 private:
  uint64_t paid() const;

  const pb::Contest& contest_;
  const uint64_t configs_;
  const Duration time_;
  const Duration started_;
  const Space space_;
  Search search_;
  Duration spent_{0};
  bool late_ = false;
  bool over_ = false;
  bool partial_ = false;
};

}  // namespace winnow
