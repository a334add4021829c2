#pragma once

#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "coordinator/allotter.h"
#include "coordinator/diagnosis.h"
#include "coordinator/fleet.h"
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
    Fleet::Messages messages;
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
  struct Job {
    std::unique_ptr<OpenJob> open;
    std::optional<Diagnosis> diagnosis;  // Since it last started.
  };

  StatusOr<OpenJob*> Open(pb::JobStatus& status);
  // Null unless it is open.
  OpenJob* Find(uint64_t job) const;
  // The same, but an interrupted job is opened. Null if it takes no more results.
  OpenJob* JobOf(uint64_t contest);
  void Restart(OpenJob& job);
  void Retire(OpenJob& job);
  Status Save();

  Status Greet(WorkerId worker, const pb::Hello& hello);
  void Offer(WorkerId worker, OpenJob& job);
  void Accept(WorkerId worker, const pb::Answer& answer);
  Status Deliver(WorkerId worker, const pb::Delivery& delivery);
  // What is looked at ten times a second.
  void Tick();

  Store& store_;
  const Settings settings_;
  std::mt19937_64 ids_;
  Duration now_{0};
  int64_t unix_ms_ = 0;  // Only for the record.
  Duration ticked_{0};
  bool stopping_ = false;
  JobBook book_;
  std::map<uint64_t, Job> jobs_;
  Fleet fleet_;
  Allotter allotter_{fleet_, ids_};
  Relay relay_{[this](WorkerId worker) -> pb::ToWorker& { return fleet_.Send(worker); }};
};

}  // namespace winnow
