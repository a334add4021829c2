#pragma once

#include <memory>
#include <optional>

#include "coordinator/field.h"
#include "coordinator/inquest.h"
#include "coordinator/policy.h"

namespace winnow {

// One problem on one device class, on its way from heats through the final to a winner; or in a
// sweep, through its cases. Its `Field` has the state, its `Policy` all that depends on the kind of
// job, and its `Inquest` all that follows from faults.
class Contest {
 public:
  Contest(Store& store, JobAccount& account, Space space, pb::Contest record);

  const pb::Contest& record() const { return field_.record(); }
  const Policy& policy() const { return *policy_; }
  bool done() const { return field_.in(pb::Contest::DONE); }
  // From Begin until it is done.
  bool active() const { return field_.active(); }
  // It can get further without any result coming in.
  bool restless() const;
  // It has heats to deal, and no card is at work on it.
  bool unattended() const;
  size_t WaitingSuspects() const { return inquest_.WaitingSuspects(); }
  // The lease holds candidates for which a budget no longer has time.
  bool IsOverdue(uint64_t lease) const;

  // Adds a new contest to the store.
  void Found();
  // `previous` is the contest of the problem before, or null. It outlives this one.
  void Begin(Duration now, const pb::Contest* previous);

  // These need an active contest.
  const Agenda& agenda() const { return field_.agenda(); }
  // What goes before any heats: a suspect if one is asked for, and otherwise a retrial or the
  // final.
  std::optional<pb::Lease> GrantUrgent(const Demand& demand, const Roster& roster);
  // `idle` is as in Policy::GivesFinal.
  std::optional<pb::Lease> GrantFinal(const Demand& demand, const Roster& roster, bool idle);
  // Nothing if it has no heats to give now. `cards` is how many are sharing the contest.
  StatusOr<std::optional<pb::Lease>> Grant(const Demand& demand, size_t cards);
  // Takes note of a lease that a worker has held since before it connected.
  void Adopt(const pb::Lease& lease);
  // Works toward the next phase if this one is over, and returns whether it did. All that was
  // applied must have been committed.
  StatusOr<bool> Review(Duration now);

  // Applies what a worker reports, whether or not its lease still stands.
  void Apply(pb::Entry& entry, const Roster& roster);
  // Takes back whatever the lease has not finished.
  void Release(uint64_t lease);
  // As in Inquest.
  bool Blame(uint64_t lease, const Loss& loss);
  bool BlameCrash(const Loss& loss);
  // Takes away a sick card's results. Returns whether it was done, and must now begin again.
  bool Redo(const pb::Entry::Taint& taint);

  // Ends it where it stands.
  void Abandon();
  // Writes the record if it has changed.
  void Save();
  // The job has ended, so none of its leases is out any more.
  void StandDown() { changed_ |= record().has_suspicion(); }

 private:
  bool in_heats() const { return field_.in(pb::Contest::HEATS) && !policy_->called_off(); }
  // No lease is out, and no final is due.
  bool quiet() const { return field_.leases().empty() && field_.finalists().empty(); }
  pb::Lease Issue(pb::Lease lease, const std::string& card);
  uint32_t CardNumber(const std::string& card);
  void ApplyFinal(const pb::Entry& entry, const Roster& roster);

  Field field_;
  const std::unique_ptr<Policy> policy_;
  Inquest inquest_;
  bool changed_ = false;
};

}  // namespace winnow
