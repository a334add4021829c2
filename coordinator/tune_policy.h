#pragma once

#include <optional>
#include <vector>

#include "coordinator/policy.h"
#include "core/shortlist.h"

namespace winnow {

// Likely winners go first. After the heats, early stops that no longer hold are reopened, and then
// the best few meet in a final, with the config in use whatever its heat says.
class TunePolicy : public Policy {
 public:
  using Policy::Policy;

  // So that the card has work of later problems while the first waits for the binaries they share.
  size_t at_once() const override { return 8; }

  void Begin(Duration now, const pb::Contest* previous) override;
  void Describe(pb::Lease& lease) override;
  // Each call reads a slice of the results, so that other contests do not wait for millions.
  void Judge() final;
  bool TakeFinal(const pb::Ranking& ranking) override;
  void ForgetFinals() override;

 protected:
  // Where another contest's leader is in this one's space.
  virtual std::optional<Index> LeaderOf(const pb::Contest& other) { return other.leader(); }

  // Judging is one reading of all results, which starts again if any of them changes.
  virtual void StartReading() { shortlist_ = {}; }
  virtual void Read(Index index, const pb::Result& result);
  virtual void Decide();

  std::optional<Index> SeatIncumbent();
  // Adds the incumbent; or if that has yet to run, queues it instead.
  void CallFinal(std::vector<Index> finalists);

  Shortlist shortlist_;

 private:
  struct Reading {
    uint64_t revision = 0;  // The ledger's.
    Index next = 0;
  };

  std::optional<Reading> reading_;
};

}  // namespace winnow
