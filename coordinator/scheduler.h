#pragma once

#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "coordinator/bottleneck.h"
#include "coordinator/isolation.h"
#include "coordinator/job_book.h"
#include "coordinator/open_job.h"
#include "coordinator/relay.h"
#include "coordinator/store.h"
#include "proto/operations.pb.h"
#include "proto/protocol.pb.h"

namespace winnow {

// Decides which card runs what. Events go in, and Advance gives the messages that follow from them
// once their effects are on disk. It has no thread, clock or socket, and one thread uses it.
//
// Leases are not stored. After a restart, workers say which they hold, and whatever has neither an
// outcome nor a holder is dealt again.
class Scheduler {
 public:
  struct Settings {
    // It has one worker and will get no other, and only detached jobs outlive their clients.
    bool embedded = false;
    uint64_t seed = 0;  // Of the ids; never the same twice for one store.
  };
  struct Submitted {
    uint64_t job = 0;
    bool resumed = false;
  };
  struct Output {
    std::vector<std::pair<WorkerId, pb::ToWorker>> messages;
    std::vector<pb::Progress> progress;
    bool again = false;  // It has more to do without any event.
  };

  Scheduler(Store& store, const Settings& settings);

  // Picks up the jobs that were running. Call it first.
  Status Recover();

  // Starts the job; or joins or resumes it, if the submitter's latest like it is unfinished.
  StatusOr<Submitted> Submit(const pb::Submission& submission, int64_t unix_ms);
  StatusOr<pb::JobRecord> Steer(const pb::Control& control);
  // The last client that submitted the job has gone.
  void Orphaned(uint64_t job);
  JobBook& book() { return book_; }
  bool has_detached_jobs() const;

  // Those of this name, or all.
  pb::WorkerList Workers(const std::string& name = "") const;
  // Workers of this name get no more work, and hand back what they have not begun, until it is
  // undone. That outlasts a restart of either side.
  Status Drain(const pb::Draining& draining);
  // Erases a job with its results. False if it is running, or not there.
  bool Erase(uint64_t job);

  // After a failure, the worker must be told and then Lost.
  Status Receive(WorkerId worker, const pb::FromWorker& message);
  void Lost(WorkerId worker);
  // The coordinator is about to end its connections, for which no candidate is to blame.
  void Stopping() { stopping_ = true; }

  // `now` never goes back. After a failure nothing is lost, and it may be called again.
  StatusOr<Output> Advance(Duration now, int64_t unix_ms = 0);

 private:
  using CardId = std::pair<WorkerId, std::string>;
  struct Worker {
    std::string name;
    size_t slots = 1;
    std::set<uint64_t> leases;
    // By job and card: how long one candidate takes.
    std::map<std::pair<uint64_t, std::string>, Duration> paces;
    pb::Hello hello;                         // Without what it held.
    std::map<uint64_t, pb::Answer> answers;  // By job.
    pb::Activity activity;
    bool draining = false;
  };
  struct Lease {
    CardId card;
    uint64_t job = 0;
    uint64_t contest = 0;
    Duration since{0};  // Granted, or last recalled.
    size_t left = 0;    // About how many of its candidates have been neither run nor handed back.
  };

  // What a job has of the cluster.
  struct Load {
    size_t leases = 0;
    Bottleneck bottleneck;
    std::string behind;  // The jobs that it is waiting for, in words.
  };
  // The lower, the more a job is owed: by priority, its submitter's leases, and its own.
  using Claim = std::tuple<int64_t, size_t, size_t>;

  // Long enough that a round trip is nothing beside it; short enough that an urgent job gets in.
  static constexpr Duration kLeaseTime = std::chrono::milliseconds(250);

  StatusOr<OpenJob*> Open(pb::JobStatus& status);
  Status Greet(WorkerId worker, const pb::Hello& hello);
  void Offer(WorkerId worker, OpenJob& job);
  void Accept(WorkerId worker, const pb::Answer& answer);
  Status Deliver(WorkerId worker, const pb::Delivery& delivery);
  OpenJob* JobOf(uint64_t contest);
  void Hold(WorkerId worker, const pb::Lease& lease);
  void Release(uint64_t lease);
  void Retire(OpenJob& job);
  Status Save();
  pb::ToWorker& Send(WorkerId worker);

  // In scheduler_dealing.cc.
  Claim ClaimOf(const OpenJob& job);
  void Deal(bool tick);
  bool Deal(const CardId& card, OpenJob& job);
  bool CutIn(const CardId& card, const std::vector<OpenJob*>& order);
  uint64_t NewLeaseId();
  // Whether it was granted since the store was last restored from a backup.
  bool IsOfThisEpoch(uint64_t lease) const;
  size_t Unfinished(const CardId& card) const;
  void RecallForIdleCards();
  // Unless it was granted or recalled just now.
  void Recall(uint64_t lease);

  // In scheduler_faults.cc.
  void BlameLoss(WorkerId worker);
  void TakeFromUnfitCards(WorkerId worker, OpenJob& job, const pb::Answer& answer);
  void ReviewIsolation();

  // In scheduler_control.cc.
  void Restart(OpenJob& job);
  void Note(WorkerId worker, const pb::Activity& activity);
  void Withdraw();
  void Diagnose(Duration elapsed);
  std::string Rivals(const OpenJob& job);
  void Annotate(const OpenJob& job);

  // In scheduler_helpers.cc.
  void ShareRemoteSlots();
  void ListRefusals(uint64_t job);

  Store& store_;
  const Settings settings_;
  std::mt19937_64 ids_;
  Duration now_{0};
  int64_t unix_ms_ = 0;  // Only for the record.
  Duration ticked_{0};
  JobBook book_;
  std::map<uint64_t, std::unique_ptr<OpenJob>> jobs_;
  std::map<WorkerId, Worker> workers_;
  std::map<uint64_t, Lease> leases_;
  std::map<std::string, size_t> shares_;       // How many leases each submitter's jobs hold.
  std::map<uint64_t, Load> loads_;             // By job.
  std::map<CardId, std::set<uint64_t>> held_;  // Leases; only for cards that have any.
  std::set<CardId> wanting_;
  std::map<CardId, std::set<uint64_t>> backlogs_;  // Jobs.
  std::set<CardId> stirred_;                       // Whose backlog is news.
  std::set<std::string> drained_;
  uint64_t epoch_ = 0;
  Isolation isolation_;
  bool stopping_ = false;
  Output output_;
  Relay relay_{[this](WorkerId worker) -> pb::ToWorker& { return Send(worker); }};
};

}  // namespace winnow
