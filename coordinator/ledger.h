#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "coordinator/incumbents.h"
#include "coordinator/listed_space.h"
#include "coordinator/store.h"
#include "proto/protocol.pb.h"

namespace winnow {

namespace pb {
class Bench;
}

// What a job's contests share. It outlives them.
struct JobAccount {
  const pb::Job& job;
  pb::JobStatus& status;
  // A sweep's failures that no watcher has been told of.
  google::protobuf::RepeatedPtrField<pb::Progress::FailedCase> news;
  bool shares_fate = false;  // Its worker and its coordinator are one process.
  int64_t unix_ms = 0;       // The time, only for the record.
  Incumbents incumbents;
  ListedSpaces listed_spaces;
  std::shared_ptr<const pb::Bench> bench;  // A bench's work, once it has been needed.
};

// Changes one contest's results, and keeps its record's counts and leader in step with them.
class Ledger {
 public:
  // Which heats a lease may improve on. One that no longer stands has no say.
  enum class Say { kNone, kOwnCard, kAnyCard };

  Ledger(Store& store, JobAccount& account, pb::Contest& contest)
      : store_(store), account_(account), contest_(contest) {}

  // The same work may be done twice, so a candidate that has an outcome keeps it. But a failed case
  // takes one rerun; and an OK in a tune takes a final, a failure, and a heat that has a say.
  static bool Accepts(const pb::Result& result, const pb::Attempt& attempt, Say say);
  // Adds the attempts and returns the candidate's result, if it accepts the first.
  std::optional<pb::Result> Record(const pb::Entry::Finding& finding, Say say);
  // Keeps the attempts for people to read, and leaves the candidate without an outcome.
  void RecordRetracted(const pb::Entry::Finding& finding, std::string_view reason);

  // Takes away any outcome that rests on this card. False if the candidate had none.
  bool RetractFrom(uint32_t card, Index index, std::string_view reason);
  // Takes away an OK. False if the candidate had none.
  bool Retract(Index index, std::string_view reason);

  void Charge(const pb::Entry& entry);

  // Changes whenever a result does.
  uint64_t revision() const { return revision_; }

 private:
  // The result must have been taken out of the counts.
  void PutRetracted(Index index, pb::Result& result, std::string_view reason);
  void Recount(const pb::Result& result, int sign);
  // In place of any that the result has. False if the job has no room for them.
  bool KeepArtifacts(const pb::Entry::Finding& finding, pb::Result& result);
  void Rank(Index index, const pb::Attempt& deciding);

  Store& store_;
  JobAccount& account_;
  pb::Contest& contest_;
  uint64_t revision_ = 0;
};

}  // namespace winnow
