#pragma once

#include <memory>
#include <optional>
#include <string>

#include "coordinator/dispute.h"
#include "coordinator/field.h"

namespace winnow {

// A card's request for a lease.
struct Demand {
  uint64_t lease = 0;  // The id that it will have.
  std::string card;
  size_t most = 1;       // Candidates that the card would get through in a lease's time.
  size_t slots = 1;      // Of the card's worker.
  bool suspect = false;  // The worker is idle, and is to have a suspect or nothing.
};

// All that sets one kind of contest apart: a sweep, a tune, a tune of a listed space, or a bench.
// What is defined here runs each candidate once.
class Policy {
 public:
  // The one for the field's job. `space` is its problem's, from SpacesOf.
  static std::unique_ptr<Policy> For(Field& field, Space space);

  Policy(Field& field, Space space) : field_(field), space_(std::move(space)) {}
  virtual ~Policy() = default;

  // Of its leases, the final aside.
  virtual pb::Lease::Purpose purpose() const { return pb::Lease::HEATS; }
  // How many such contests a card takes turns on.
  virtual size_t at_once() const { return 4; }

  virtual const Space& space() { return space_; }
  // How many indices the space has, which this knows without loading it.
  virtual Index size() const { return space_.size(); }
  virtual bool knows_space() const { return true; }
  // No more heats are to be dealt, whatever is left.
  virtual bool called_off() const { return false; }
  // What ends the job, if anything has gone so wrong.
  const Status& fault() const { return fault_; }

  // The contest is new, and about to be added to the store.
  virtual void Found() {}
  // Makes the field active. `previous` is the contest of the problem before, or null.
  virtual void Begin(Duration now, const pb::Contest* /*previous*/) { field_.Begin(space(), now); }

  // The next lease of an active field in its heats, if it has one. `cards` are sharing the contest,
  // and a lease may not have over `cap` candidates.
  virtual StatusOr<std::optional<pb::Lease>> Deal(const Demand& demand, size_t cards, size_t cap);
  // Whether the card may have the final now. `idle` is whether the job has nothing else for it.
  virtual bool GivesFinal(const std::string& /*card*/, const Roster& /*roster*/,
                          bool /*idle*/) const {
    return true;
  }
  // Adds to a lease of any purpose, before it goes out.
  virtual void Describe(pb::Lease& /*lease*/) {}
  // A lease too large to make suspects of was lost. Returns whether that is put down to chance.
  virtual bool ExcuseLoss() { return false; }

  // Sees an entry before its findings are recorded. False if they are of no use.
  virtual bool Receive(pb::Entry& entry) { return !entry.has_listing(); }
  // The heats are over, no lease is out, and all results are committed. Takes the field to its next
  // phase, or requeues candidates; if it does neither, it is called again at once.
  virtual void Judge() = 0;
  // Takes a final in which nobody failed. Returns whether that ends the contest.
  virtual bool TakeFinal(const pb::Ranking& /*ranking*/) { return true; }
  // What its finals found may have come from a sick card.
  virtual void ForgetFinals() {}
  // The record is about to be written.
  virtual void Saving() {}

 protected:
  Field& field_;
  const Space space_;
  Status fault_;
};

}  // namespace winnow
