#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/agenda.h"
#include "coordinator/ledger.h"
#include "coordinator/store.h"
#include "proto/protocol.pb.h"

namespace winnow {

// A card's request for a lease.
struct Demand {
  uint64_t lease = 0;  // The id that it will have.
  std::string card;
  size_t most = 1;   // Candidates.
  size_t slots = 1;  // Of the card's worker.
};

// One problem on one device class, on its way from heats through the final to a winner; or in a
// sweep, through its cases.
class Contest {
 public:
  Contest(Store& store, JobAccount& account, Space space, pb::Contest record);
  Contest(const Contest&) = delete;

  const pb::Contest& record() const { return record_; }
  bool done() const { return record_.phase() == pb::Contest::DONE; }
  // From Begin until it is done.
  bool active() const { return agenda_ != nullptr; }

  // It can get further without any result coming in.
  bool restless() const;

  // `favourite` is a similar problem's best config.
  void Begin(Duration now, std::optional<Index> favourite);

  // These need an active contest.
  bool awaits_final() const { return !finalists_.empty() && leases_.empty(); }
  const Agenda& agenda() const { return *agenda_; }
  // Nothing if it has none to give now. `cards` is how many are sharing the contest.
  StatusOr<std::optional<pb::Lease>> Grant(const Demand& demand, size_t cards);
  void Adopt(const pb::Lease& lease);
  // Moves on to the next phase if this one is over, and returns whether it did. All that was
  // applied must have been committed.
  StatusOr<bool> Review(Duration now);

  // Applies what a worker reports, whether or not its lease still stands.
  void Apply(const pb::Entry& entry);
  // Takes back whatever the lease has not finished.
  void Release(uint64_t lease);
  size_t Unfinished(uint64_t lease) const;

  // Ends it where it stands.
  void Abandon();
  // Writes the record if it has changed.
  void Save();

 private:
  uint32_t CardNumber(const std::string& card);
  void Reopen(Index index, std::string_view reason, bool thorough);
  void ApplyFinal(const pb::Entry& entry);
  void Judge();
  void Enter(pb::Contest::Phase phase);

  Store& store_;
  JobAccount& account_;
  const Space space_;
  pb::Contest record_;
  Ledger ledger_;
  std::unique_ptr<Agenda> agenda_;
  absl::flat_hash_map<uint64_t, std::vector<Index>> leases_;
  std::vector<Index> finalists_;
  bool changed_ = false;
};

}  // namespace winnow
