#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "coordinator/scheduler.h"
#include "test/model/memory_database.h"
#include "test/model/model_worker.h"

namespace winnow {

// The real scheduler and store, and model workers joined to them by streams, in simulated time.
// A stream keeps its order until it breaks. Each end learns of a break in its own time, and the
// worker then connects again.
class Cluster {
 public:
  struct Settings {
    std::vector<ModelWorker::Settings> workers;
    std::function<Duration()> latency;  // Of one message.
    std::function<Duration()> round;    // From an event to the scheduler's next commit.
    // These see each message as the scheduler takes it, and what it gives out before that is sent.
    std::function<void(pb::FromWorker&)> intercept = [](pb::FromWorker&) {};
    std::function<void(const Scheduler::Output&)> observe = [](const Scheduler::Output&) {};
  };

  // Starts everything. The timeline and the database outlive the cluster.
  Cluster(Timeline& timeline, MemoryDatabase& database, Settings settings);
  ~Cluster();

  // Uses the scheduler as a client does, and says when that is on disk. Neither may happen.
  void Call(std::function<void(Scheduler&)> call, std::function<void()> written = [] {});

  // Each is started again after `downtime`. Nothing happens to what is down already.
  void KillCoordinator(Duration downtime);
  // With a `power_cut`, the files of its outbox lose their ends.
  void KillWorker(size_t worker, Duration downtime, bool power_cut);
  void FreezeCoordinator(Duration time);
  void FreezeWorker(size_t worker, Duration time);
  // Whatever is sent from now on is lost, and no new stream gets through for `time`.
  void Partition(size_t worker, Duration time);

  bool workers_at_rest() const;
  // The first error that the scheduler gave without the database being at fault.
  const Status& status() const { return status_; }

 private:
  struct Stream;
  struct Coordinator;
  struct Machine {
    std::unique_ptr<ModelWorker> worker;
    std::shared_ptr<Stream> stream;
    Duration cut_off_until{0};
  };

  void StartCoordinator();
  void StartWorker(size_t worker);
  void Connect(size_t worker);
  void SendUp(const std::shared_ptr<Stream>& stream, pb::FromWorker message);
  void SendDown(const std::shared_ptr<Stream>& stream, pb::ToWorker message);
  void Break(const std::shared_ptr<Stream>& stream, Duration notice);
  Duration Transit(Duration& last_arrival);
  void Wake();
  void Tick();
  void Round();

  Timeline& timeline_;
  MemoryDatabase& database_;
  const Settings settings_;
  std::unique_ptr<Coordinator> coordinator_;  // Null while it is down.
  std::vector<Machine> machines_;
  Status status_;
};

}  // namespace winnow
