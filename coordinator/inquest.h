#pragma once

#include <map>
#include <optional>
#include <vector>

#include "coordinator/dispute.h"
#include "coordinator/policy.h"
#include "coordinator/suspects.h"

namespace winnow {

// Finds out, for one contest, whether a lost worker or a failure on a GPU is a candidate's doing.
// It sets such candidates aside and has them run where that will tell. See docs/faults.md.
class Inquest {
 public:
  // Both outlive it.
  Inquest(Field& field, Policy& policy);

  // The field has become active.
  void Begin();
  // A worker has come back with the lease. Returns whether that may have cleared suspects.
  bool Adopt(const pb::Lease& lease);

  // Records the finding and returns the candidate's result, unless it is of no use, or another card
  // must be heard first.
  std::optional<pb::Result> Hear(const pb::Entry::Finding& finding, uint64_t lease,
                                 const Roster& roster);
  void FinalReturned() { suspects_.Acquit(Suspects::kFinal); }

  // Releases a lease that was out at a loss. Returns whether the loss must not be put down to
  // chance even if it made no suspect.
  bool Blame(uint64_t lease, const Loss& loss);
  // The same for all that the record says was out.
  bool BlameCrash(const Loss& loss);
  // Fails if the final keeps taking workers down.
  Status JudgeFinal();

  bool suspects_final() const { return suspects_.Has(Suspects::kFinal); }
  size_t WaitingSuspects() const;
  // The most candidates that an ordinary lease may have, and how many one was given.
  size_t cap() const { return suspects_.cap(); }
  void Dealt(size_t count) { suspects_.Dealt(count); }
  // These need an active field.
  std::optional<pb::Lease> DealSuspect(const Demand& demand);
  std::optional<pb::Lease> DealRetrial(const Demand& demand, const Roster& roster);

  // Puts what a restart must know into the record.
  void Saving();

 private:
  struct Dispute {
    Retrial retrial;
    Duration since{0};
    uint64_t lease = 0;  // The latest that it was given to.
    // That was not where it should have run, so whatever comes of it stands.
    bool decisive = false;
  };

  // Whether a candidate that is set aside, or the final, can be dealt now.
  bool Waits(Index index) const;
  pb::Lease LeaseOfOne(Index index, uint64_t id);
  // Adds what a small lease has not finished to `few`; of a large one, only returns the size.
  size_t Outstanding(uint64_t lease, std::vector<Index>& few) const;
  // So many candidates were lost in large leases.
  void Narrow(size_t count);
  void Accuse(Index index, bool alone, uint32_t card, const Loss& loss);
  std::optional<pb::Result> Record(const pb::Entry::Finding& finding, uint64_t lease);

  Field& field_;
  Policy& policy_;
  Suspects suspects_;
  std::map<Index, Dispute> disputes_;
};

}  // namespace winnow
