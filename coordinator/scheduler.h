#pragma once

#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/job_book.h"
#include "coordinator/open_job.h"
#include "coordinator/store.h"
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

  // After a failure, the worker must be told and then Lost.
  Status Receive(WorkerId worker, const pb::FromWorker& message);
  void Lost(WorkerId worker);

  // `now` never goes back. After a failure nothing is lost, and it may be called again.
  StatusOr<Output> Advance(Duration now);

 private:
  using CardId = std::pair<WorkerId, std::string>;
  struct Worker {
    std::string name;
    size_t slots = 1;
    std::set<uint64_t> leases;
    // By job and card: how long one candidate takes.
    std::map<std::pair<uint64_t, std::string>, Duration> paces;
  };
  struct Lease {
    CardId card;
    uint64_t job = 0;
    uint64_t contest = 0;
    Duration since{0};  // Granted, or last recalled.
  };

  StatusOr<OpenJob*> Open(pb::JobStatus& status);
  Status Greet(WorkerId worker, const pb::Hello& hello);
  void Offer(WorkerId worker, OpenJob& job);
  void Accept(WorkerId worker, const pb::Answer& answer);
  Status Deliver(WorkerId worker, const pb::Delivery& delivery);
  OpenJob* JobOf(uint64_t contest);
  void Hold(WorkerId worker, const pb::Lease& lease);
  void Release(uint64_t lease);
  void Deal();
  bool Deal(const CardId& card, OpenJob& job);
  void RecallForIdleCards();
  void Retire(OpenJob& job);
  Status Save();
  pb::ToWorker& Send(WorkerId worker);

  Store& store_;
  const Settings settings_;
  std::mt19937_64 ids_;
  Duration now_{0};
  Duration ticked_{0};
  JobBook book_;
  std::map<uint64_t, std::unique_ptr<OpenJob>> jobs_;
  std::map<WorkerId, Worker> workers_;
  std::map<uint64_t, Lease> leases_;
  std::map<std::string, size_t> shares_;  // How many leases each submitter's jobs hold.
  std::set<CardId> wanting_;
  Output output_;
};

}  // namespace winnow
