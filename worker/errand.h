// The units in which a worker's pipeline sees work, whatever the job.
#pragma once

#include <memory>
#include <stop_token>

#include "backends/backend.h"
#include "proto/protocol.pb.h"

namespace winnow {

// Work that moves between host slots and a card in steps. It reports what it finds by itself.
class Errand {
 public:
  enum class Need {
    kHost,     // A host slot.
    kDevice,   // The card.
    kPeer,     // Another errand's step to end.
    kNeither,  // Just a moment on any thread.
    kDone,
    kRemote,  // Only granted, never needed: another worker's slot, in place of kHost.
  };

  virtual ~Errand() = default;

  // What the next step needs. Both must be cheap.
  virtual Need need() const = 0;
  // It wants no other work on the host or on its card.
  virtual bool alone() const { return false; }
  // Another worker could take its next host step.
  virtual bool portable() const { return false; }

  // Takes the next step, holding what need() had asked for. A peer may have changed that since.
  virtual void Run(Need granted, std::stop_token stop) = 0;
};

// The work of one lease. Its calls must be cheap, and it outlives the errands that they return.
class Shift {
 public:
  virtual ~Shift() = default;

  virtual const pb::Lease& lease() const = 0;
  virtual const Placement& placement() const = 0;

  // How many leases it counts as in its card's stock of two.
  virtual int stock(bool all_begun) const { return all_begun ? 0 : 1; }

  // What goes before the candidates, or null.
  virtual std::unique_ptr<Errand> Opening() { return nullptr; }
  // Null if the candidate needs nothing before the ending.
  virtual std::unique_ptr<Errand> Begin(Index index) = 0;
  // What follows when they are done. It reports the end of the lease, with this pace.
  virtual std::unique_ptr<Errand> Ending(Duration pace) = 0;
};

}  // namespace winnow
