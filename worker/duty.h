#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <functional>
#include <memory>

#include "worker/assignment.h"
#include "worker/errand.h"

namespace winnow {

// What the shifts of tunes and sweeps have in common: one lease of one assignment.
class Duty : public Shift {
 public:
  Duty(std::shared_ptr<Assignment> assignment, pb::Lease lease, size_t placement);

  const pb::Lease& lease() const final { return lease_; }
  const Placement& placement() const final {
    return assignment_->workload().placements()[placement_];
  }

  // In a listed space, only the lease's own are known.
  Bindings ConfigAt(Index index) const;
  std::unique_ptr<Trial> StartTrial(Index index) const;
  // The earlier job's attempt that has the trial's key, or null.
  const pb::Attempt* PriorOf(Index index, const Trial& trial) const;
  // Says which lease and card the entry is from, and puts it in the outbox. If it holds a failure
  // that a sick card could cause, the card must first pass a probe.
  Status Report(pb::Entry& entry, const std::stop_token& stop) const;

 protected:
  friend class DutyErrand;

  // An errand of one step.
  std::unique_ptr<Errand> Once(Errand::Need need,
                               std::function<Status(std::stop_token)> step) const;
  static pb::Entry LastEntry(Duration pace);

  const std::shared_ptr<Assignment> assignment_;
  const pb::Lease lease_;
  const size_t placement_;

 private:
  bool on_gpu() const { return placement().kind == Placement::Kind::kGpu; }
  CardHealth& health() const { return *assignment_->services().health; }
  // Probes the card, and if it is sick, quarantines it and fails. `occasion` ends that message.
  Status Examine(std::string_view occasion, const std::stop_token& stop) const;
  // So that a suspect is blamed only for a card that was well until it ran.
  Status ExamineBeforeSuspect(const std::stop_token& stop) const;
  // Takes the card out of the job or of all jobs, or else gives the job up.
  void Fail(const Status& why, bool with_card, const std::stop_token& stop) const;

  absl::flat_hash_map<Index, std::string> listed_;
  absl::flat_hash_map<std::pair<Index, uint64_t>, const pb::Attempt*> priors_;  // By index and key.
  mutable std::atomic<bool> passed_before_ = false;
};

// Holds the card's lock for each step that needs the card, and gives up the card or the job if one
// fails.
class DutyErrand : public Errand {
 public:
  explicit DutyErrand(const Duty& duty) : duty_(duty) {}

  Need need() const final { return done_ ? Need::kDone : Next(); }
  bool portable() const final { return trial() != nullptr && trial()->portable(); }
  void Run(Need granted, std::stop_token stop) final;

 protected:
  virtual Need Next() const = 0;
  // Whose stage the next host step runs, if any's.
  virtual Trial* trial() const { return nullptr; }
  // Returns whether the errand is done.
  virtual StatusOr<bool> Advance(Need granted, std::stop_token stop) = 0;

  // What the trial's next stage needs, or `afterwards` if it has none.
  static Need NeedOf(const Trial& trial, Need afterwards);

  const Duty& duty_;

 private:
  bool done_ = false;
};

// Adds a step's time to the entry.
void Charge(const Step& step, pb::Entry& entry);
// Adds an attempt to the finding, with the step's failure and artifacts if it has them.
pb::Attempt& AddAttempt(pb::Attempt::Purpose purpose, Step& step, pb::Entry::Finding& finding);

}  // namespace winnow
