#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <string>
#include <vector>

#include "coordinator/scheduler.h"
#include "test/model/memory_database.h"

namespace winnow {

// Holds what is on disk against what workers reported, what the coordinator has promised, and what
// was on disk before. Every job's only parameter is N, counting from 0.
class Auditor {
 public:
  explicit Auditor(MemoryDatabase& database) : database_(database), store_(database) {}

  // Gives each attempt a number of its own, in place of its host time.
  void Stamp(pb::Entry& entry);
  void Delivered(const pb::Delivery& delivery);
  void Promised(const Scheduler::Output& output);

  // To be called after every event.
  Status Check();
  // For a job that ran to its end: its winners are those of an undisturbed run.
  Status CheckEnding(uint64_t job);

  // As of the last Check.
  const std::map<uint64_t, pb::JobStatus>& statuses() const { return statuses_; }

 private:
  struct Candidate {
    std::string bytes;
    pb::Result result;
  };
  struct Field {
    pb::Contest contest;
    std::vector<Index> configs;
    std::map<Index, Candidate> candidates;
  };

  Status CheckJob(const pb::JobStatus& status);
  Status CheckContest(const pb::Job& job, Field& field);
  Status CheckChange(const pb::Job& job, const Field& field, Index index, const pb::Result& before,
                     const pb::Result& after);
  Status CheckAcknowledged(const pb::Entry& entry);

  MemoryDatabase& database_;
  Store store_;
  uint64_t checked_version_ = 0;
  std::map<uint64_t, pb::Job> jobs_;
  std::map<uint64_t, pb::JobStatus> statuses_;
  std::map<uint64_t, Field> fields_;  // By contest.
  std::vector<bool> stored_;          // By stamp.
  // By origin, then number.
  std::map<uint64_t, std::map<uint64_t, std::string>> unacknowledged_;
  std::map<uint64_t, uint64_t> receipts_;  // By origin.
  std::map<uint64_t, pb::JobRecord::State> announced_;
  bool promised_ = false;  // Since the last Check.
};

}  // namespace winnow
