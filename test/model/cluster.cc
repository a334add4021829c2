#include "test/model/cluster.h"

#include <algorithm>
#include <set>

namespace winnow {

using namespace std::chrono_literals;

struct Cluster::Stream {
  size_t worker = 0;
  WorkerId id = 0;
  bool broken = false;
  bool open_at_coordinator = true;
  bool open_at_worker = true;
  Duration last_up{0};  // When the latest message arrives.
  Duration last_down{0};
};

struct Cluster::Coordinator {
  Coordinator(Timeline& timeline, Database& database)
      : process(timeline), store(database), scheduler(store, {.seed = timeline.Id()}) {}

  Process process;
  Store store;
  Scheduler scheduler;
  std::map<WorkerId, std::shared_ptr<Stream>> streams;
  std::vector<std::function<void()>> callers;
  WorkerId next_id = 1;
  bool round_due = false;
};

Cluster::Cluster(Timeline& timeline, MemoryDatabase& database, Settings settings)
    : timeline_(timeline),
      database_(database),
      settings_(std::move(settings)),
      machines_(settings_.workers.size()) {
  StartCoordinator();
  for (size_t worker = 0; worker < machines_.size(); ++worker) StartWorker(worker);
}

Cluster::~Cluster() = default;

void Cluster::Call(std::function<void(Scheduler&)> call, std::function<void()> written) {
  if (!coordinator_) return;
  coordinator_->process.After(0s, [this, call = std::move(call), written = std::move(written)] {
    call(coordinator_->scheduler);
    coordinator_->callers.push_back(written);
    Wake();
  });
}

void Cluster::KillCoordinator(Duration downtime) {
  if (!coordinator_) return;
  for (const auto& [id, stream] : coordinator_->streams) {
    stream->open_at_coordinator = false;
    Break(stream, 100ms);
  }
  coordinator_.reset();
  database_.PowerOff();
  timeline_.After(downtime, [this] { StartCoordinator(); });
}

void Cluster::KillWorker(size_t worker, Duration downtime, bool power_cut) {
  Machine& machine = machines_[worker];
  if (!machine.worker) return;
  if (machine.stream) {
    machine.stream->open_at_worker = false;
    Break(std::exchange(machine.stream, nullptr), power_cut ? 3s : 10ms);
  }
  machine.worker.reset();
  if (power_cut) {
    const std::filesystem::directory_iterator files(settings_.workers[worker].directory / "outbox");
    for (const Path& file : std::set<Path>(begin(files), end(files))) {
      resize_file(file, timeline_.Below(file_size(file) + 1));
    }
  }
  timeline_.After(downtime, [this, worker] { StartWorker(worker); });
}

void Cluster::FreezeCoordinator(Duration time) {
  if (coordinator_) coordinator_->process.Freeze(time);
}

void Cluster::FreezeWorker(size_t worker, Duration time) {
  if (machines_[worker].worker) machines_[worker].worker->process().Freeze(time);
}

void Cluster::Partition(size_t worker, Duration time) {
  machines_[worker].cut_off_until = timeline_.now() + time;
  if (machines_[worker].stream) Break(machines_[worker].stream, 2s);
}

bool Cluster::workers_at_rest() const {
  return std::ranges::all_of(machines_, [](const Machine& machine) {
    return machine.worker && machine.worker->at_rest();
  });
}

void Cluster::StartCoordinator() {
  coordinator_ = std::make_unique<Coordinator>(timeline_, database_);
  if (const Status recovered = coordinator_->scheduler.Recover(); !recovered.ok()) {
    if (database_.fault == MemoryDatabase::Fault::kNone) status_.Update(recovered);
    KillCoordinator(100ms);
    return;
  }
  Tick();
}

void Cluster::StartWorker(size_t worker) {
  machines_[worker].worker = std::make_unique<ModelWorker>(timeline_, settings_.workers[worker]);
  Connect(worker);
}

void Cluster::Connect(size_t worker) {
  Machine& machine = machines_[worker];
  if (!coordinator_ || timeline_.now() < machine.cut_off_until) {
    machine.worker->process().After(timeline_.UpTo(200ms), [this, worker] { Connect(worker); });
    return;
  }
  const auto stream = std::make_shared<Stream>(Stream{worker, coordinator_->next_id++});
  machine.stream = coordinator_->streams[stream->id] = stream;
  machine.worker->Connected(std::bind_front(&Cluster::SendUp, this, stream));
}

void Cluster::SendUp(const std::shared_ptr<Stream>& stream, pb::FromWorker message) {
  if (stream->broken) return;
  const auto sent = std::make_shared<pb::FromWorker>(std::move(message));
  coordinator_->process.After(Transit(stream->last_up), [this, stream, sent] {
    if (!stream->open_at_coordinator) return;
    settings_.intercept(*sent);
    status_.Update(coordinator_->scheduler.Receive(stream->id, *sent));
    Wake();
  });
}

void Cluster::SendDown(const std::shared_ptr<Stream>& stream, pb::ToWorker message) {
  if (stream->broken) return;
  ModelWorker* const worker = machines_[stream->worker].worker.get();
  const auto sent = std::make_shared<pb::ToWorker>(std::move(message));
  worker->process().After(Transit(stream->last_down), [worker, stream, sent] {
    if (stream->open_at_worker) worker->Handle(*sent);
  });
}

// What is on its way still arrives, until the end that it is for has seen the break.
void Cluster::Break(const std::shared_ptr<Stream>& stream, Duration notice) {
  if (std::exchange(stream->broken, true)) return;
  if (stream->open_at_coordinator) {
    coordinator_->process.After(timeline_.UpTo(notice), [this, stream] {
      stream->open_at_coordinator = false;
      coordinator_->streams.erase(stream->id);
      coordinator_->scheduler.Lost(stream->id);
      Wake();
    });
  }
  if (!stream->open_at_worker) return;
  machines_[stream->worker].worker->process().After(timeline_.UpTo(notice), [this, stream] {
    stream->open_at_worker = false;
    machines_[stream->worker].stream.reset();
    machines_[stream->worker].worker->Disconnected();
    Connect(stream->worker);
  });
}

Duration Cluster::Transit(Duration& last_arrival) {
  last_arrival = std::max(last_arrival, timeline_.now() + settings_.latency());
  return last_arrival - timeline_.now();
}

void Cluster::Wake() {
  if (std::exchange(coordinator_->round_due, true)) return;
  coordinator_->process.After(settings_.round(), [this] { Round(); });
}

void Cluster::Tick() {
  Wake();
  coordinator_->process.After(100ms, [this] { Tick(); });
}

void Cluster::Round() {
  coordinator_->round_due = false;
  const auto callers = std::exchange(coordinator_->callers, {});
  StatusOr<Scheduler::Output> output = coordinator_->scheduler.Advance(timeline_.now());
  if (!output.ok()) {
    if (database_.fault == MemoryDatabase::Fault::kNone) status_.Update(output.status());
    return;
  }
  settings_.observe(*output);
  for (auto& [id, message] : output->messages) {
    const auto stream = coordinator_->streams.find(id);
    if (stream != coordinator_->streams.end()) SendDown(stream->second, std::move(message));
  }
  for (const auto& written : callers) written();
  if (output->again) Wake();
}

}  // namespace winnow
