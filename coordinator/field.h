#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string_view>
#include <vector>

#include "coordinator/agenda.h"
#include "coordinator/ledger.h"

namespace winnow {

// Where one contest's candidates stand: their results, which are left, which lease holds which, and
// who is in the final. It keeps those in step with each other, and decides nothing.
class Field {
 public:
  struct Held {
    std::vector<Index> indices;
    uint32_t card = 0;
    pb::Lease::Purpose purpose = pb::Lease::HEATS;
    bool alone = false;
  };

  Field(Store& store, JobAccount& account, pb::Contest record);
  Field(const Field&) = delete;

  Store& store() const { return store_; }
  JobAccount& account() const { return account_; }
  const pb::Job& job() const { return account_.job; }
  // How long the job has run.
  Duration clock() const { return Duration(account_.status.record().wall_ns()); }
  const pb::Contest& record() const { return record_; }
  pb::Contest& record() { return record_; }
  Ledger& ledger() { return ledger_; }
  pb::Result ResultOf(Index index) const { return store_.Result(record_.id(), index); }

  // Works out what is left. It is active from then until it is done, and only then has an agenda.
  void Begin(const Space& space, Duration now);
  bool active() const { return agenda_ != nullptr; }
  Agenda& agenda() const { return *agenda_; }

  bool in(pb::Contest::Phase phase) const { return record_.phase() == phase; }
  void Enter(pb::Contest::Phase phase);
  // With no finalists, it is done.
  void EnterFinal(std::vector<Index> finalists);
  const std::vector<Index>& finalists() const { return finalists_; }
  // It has finalists, and no lease holds them.
  bool final_waits() const { return !finalists_.empty() && leases_.empty(); }

  // The candidate's result, unless the ledger does not accept the finding from this lease.
  std::optional<pb::Result> Record(const pb::Entry::Finding& finding, uint64_t lease);
  Ledger::Say SayOf(uint64_t lease) const;
  // The candidate has no outcome, and goes next.
  void Requeue(Index index, bool thorough);
  // Takes away the candidate's OK, if it has one, and requeues it.
  void Reopen(Index index, std::string_view reason, bool thorough);

  const absl::flat_hash_map<uint64_t, Held>& leases() const { return leases_; }
  pb::Lease FinalLease(uint64_t id);
  // False for a final that was called before the results changed, and lacks a config that now
  // counts.
  bool IsCurrent(uint64_t lease, const pb::Ranking& ranking) const;
  void Hold(const pb::Lease& lease);
  // Takes back whatever the lease has not finished.
  void Release(uint64_t lease);

 private:
  Store& store_;
  JobAccount& account_;
  pb::Contest record_;
  Ledger ledger_;
  std::unique_ptr<Agenda> agenda_;
  absl::flat_hash_map<uint64_t, Held> leases_;
  std::vector<Index> finalists_;
  uint64_t last_final_ = 0;  // The latest lease of those finalists.
};

}  // namespace winnow
