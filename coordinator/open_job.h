#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "coordinator/division.h"
#include "coordinator/store.h"
#include "proto/protocol.pb.h"

namespace winnow {

using WorkerId = uint64_t;  // One connection of a worker.

// A job in memory: its divisions, the cards that can serve each, and when it is over.
class OpenJob {
 public:
  // Continues from whatever the store holds of it. The status and `ids` outlive the job.
  static StatusOr<std::unique_ptr<OpenJob>> Load(Store& store, pb::JobStatus& status, pb::Job job,
                                                 std::mt19937_64& ids);

  const pb::Job& job() const { return job_; }
  const pb::JobRecord& record() const { return account_.status.record(); }
  bool running() const { return record().state() == pb::JobRecord::RUNNING; }

  // Runs it again on a user's word, which lets it start over where the tools have changed since.
  void Resume();
  void End(pb::JobRecord::State state, const Status& error = OkStatus());

  void Offered(WorkerId worker, const pb::Hello& hello);
  void Answered(WorkerId worker, const pb::Answer& answer);
  // It has a card of a class that the job runs on, but not the tools that the job began with.
  bool ToolsDiffer(WorkerId worker) const;
  // False if the worker had not been offered the job.
  bool Lost(WorkerId worker);

  // Nothing if it has none for this card now, and then sets `again` if trying again may help
  // without any event. A job that turns out to be faulty ends.
  std::optional<pb::Lease> Grant(WorkerId worker, const Demand& demand, Duration now, bool& again);
  // False if the lease is of no more use.
  bool Adopt(const pb::Lease& lease, Duration now);
  // Null unless the contest is this job's.
  Contest* Find(uint64_t contest);
  void Apply(const pb::Entry& entry);
  // Whether the card could take over work of this contest.
  bool Serves(WorkerId worker, const std::string& card, uint64_t contest) const;

  // These are in open_job_faults.cc.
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
  size_t WaitingSuspects(WorkerId worker, const std::string& card) const;

  // Moves contests on and ends the job if it is time. With `more_may_come` false, the workers that
  // are here are all there will be. Returns whether to call again without waiting for an event.
  bool Review(Duration now, bool more_may_come);
  // Writes what has changed.
  void Save();

  bool has_news() const { return !account_.news.empty(); }
  pb::Progress TakeProgress();

 private:
  struct Post {
    Division* division = nullptr;
    Division::Turns turns;
  };
  struct Seat {
    std::string name;
    std::vector<pb::Answer::Device> devices;  // All that it has.
    std::optional<pb::Answer> answer;
    bool accepted = false;              // Even if it has refused since.
    std::map<std::string, Post> posts;  // By card.
  };
  struct Member {
    Contest* contest = nullptr;
    Division* division = nullptr;
  };

  OpenJob(Store& store, pb::JobStatus& status, pb::Job job, std::mt19937_64& ids);

  void AddDivision(std::vector<pb::Contest> records);
  void Found(const pb::Answer::Device& device);
  void Assign(Seat& seat);
  void Vacate(Seat& seat);
  void NoteLostCards(const Seat& seat);
  static std::string Complaint(const pb::Answer::Device& device);
  void StartOverWhereToolsChanged();
  bool AsksFor(const pb::Answer::Device& device) const;
  bool Covers(const pb::Answer::Device& device) const;

  // These are in open_job_ending.cc.
  std::string Lacking() const;
  Status Refusal() const;
  void Conclude(Duration now, bool more_may_come);

  Store& store_;
  const pb::Job job_;
  JobAccount account_;
  std::mt19937_64& ids_;
  std::vector<Space> spaces_;  // By problem.
  std::vector<std::unique_ptr<Division>> divisions_;
  absl::flat_hash_map<uint64_t, Member> contests_;
  std::vector<Contest*> touched_;  // Since the last Save.
  std::map<WorkerId, Seat> seats_;
  size_t unanswered_ = 0;
  bool resumed_ = false;
  bool changed_ = false;
  std::optional<Duration> reviewed_;
  std::optional<Duration> starved_since_;
};

}  // namespace winnow
