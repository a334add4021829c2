#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "coordinator/seating.h"
#include "coordinator/store.h"
#include "proto/protocol.pb.h"

namespace winnow {

// A job in memory: its divisions, and when it is over.
class OpenJob {
 public:
  // Continues from whatever the store holds of it. The status and `ids` outlive the job.
  static StatusOr<std::unique_ptr<OpenJob>> Load(Store& store, pb::JobStatus& status, pb::Job job,
                                                 std::mt19937_64& ids);

  const pb::Job& job() const { return job_; }
  pb::JobStatus& status() { return account_.status; }
  uint64_t id() const { return record().id(); }
  const pb::JobRecord& record() const { return account_.status.record(); }
  bool running() const { return record().state() == pb::JobRecord::RUNNING; }

  // Runs it again on a user's word, which lets it start over where the tools have changed since.
  void Resume();
  void End(pb::JobRecord::State state, const Status& error = OkStatus());

  Seating& seating() { return seating_; }
  // Seats the worker's cards, in new divisions if the job wants their classes.
  void Answered(WorkerId worker, const pb::Answer& answer);

  // Nothing if it has none for this card now, and then sets `again` if trying again may help
  // without any event. A job that turns out to be faulty ends.
  std::optional<pb::Lease> Grant(WorkerId worker, const Demand& demand, Duration now, bool& again);
  // False if the lease is of no more use.
  bool Adopt(const pb::Lease& lease, Duration now);
  // Null unless the contest is this job's.
  Contest* Find(uint64_t contest);
  void Apply(pb::Entry& entry);
  // Whether the card could take over work of this contest.
  bool Serves(WorkerId worker, const std::string& card, uint64_t contest);

  struct Holding {
    uint64_t contest = 0;
    uint64_t lease = 0;
  };
  // A worker or a card was lost with these leases of the job, which may be none.
  void Blame(const std::vector<Holding>& holdings, bool witnessed);
  // The worker will die with the coordinator, so what is out must be stored.
  void ShareFate() { account_.shares_fate = true; }
  // They did, while the job was running.
  void BlameCrash();
  // How many the card could run, if its worker were idle.
  size_t WaitingSuspects(WorkerId worker, const std::string& card);

  // Moves contests on and ends the job if it is time. With `more_may_come` false, the workers that
  // are here are all there will be. Returns whether to call again without waiting for an event.
  bool Review(Duration now, bool more_may_come);
  // Writes what has changed.
  void Save(int64_t unix_ms);

  bool has_news() const { return !account_.news.empty(); }
  pb::Progress TakeProgress();

 private:
  struct Member {
    Contest* contest = nullptr;
    Division* division = nullptr;
  };

  OpenJob(Store& store, pb::JobStatus& status, pb::Job job, std::mt19937_64& ids);

  Division& AddDivision(std::vector<pb::Contest> records);
  void Found(const pb::Answer::Device& device);
  void NoteLostCard(const std::string& worker, const pb::Answer::Device& device);
  void StartOverWhereToolsChanged();
  void Abandon();
  void Conclude(Duration now, bool more_may_come);

  Store& store_;
  const pb::Job job_;
  JobAccount account_;
  std::mt19937_64& ids_;
  std::vector<Space> spaces_;  // By problem.
  Divisions divisions_;
  Seating seating_{job_, divisions_};
  absl::flat_hash_map<uint64_t, Member> contests_;
  std::vector<Contest*> touched_;  // Since the last Save.
  bool resumed_ = false;
  bool changed_ = false;
  std::optional<Duration> reviewed_;
  std::optional<Duration> starved_since_;
};

}  // namespace winnow
