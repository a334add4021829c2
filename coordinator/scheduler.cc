#include "coordinator/scheduler.h"

#include <algorithm>

#include "coordinator/admission.h"
#include "coordinator/rights.h"
#include "coordinator/worker_list.h"
#include "proto/convert.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;

constexpr int kNoncesKept = 64;
constexpr Duration kTick = 100ms;

}  // namespace

Scheduler::Scheduler(Store& store, const Settings& settings)
    : store_(store), settings_(settings), ids_(settings.seed) {}

Status Scheduler::Recover() {
  RETURN_IF_ERROR(store_.CheckFormat());
  allotter_.set_epoch(store_.Epoch());
  fleet_.drained = store_.Drained();
  book_.Reserve(store_.LastJobId());
  for (pb::JobStatus& stored : store_.JobStatuses()) {
    pb::JobStatus& status = book_.Add(std::move(stored));
    if (status.record().state() != pb::JobRecord::RUNNING) continue;
    ASSIGN_OR_RETURN(OpenJob* const job, Open(status));
    if (settings_.embedded) job->BlameCrash();
    Orphaned(status.record().id());
  }
  return store_.status();
}

StatusOr<Scheduler::Submitted> Scheduler::Submit(const pb::Submission& submission,
                                                 int64_t unix_ms) {
  if (submission.job().problems().empty()) return BadInput("the job has no problem");
  if (const pb::JobStatus* job = book_.Retried(submission)) return Submitted{job->record().id()};
  const std::string digest = DigestOf(submission.job());
  pb::JobStatus* status = book_.Unfinished(digest, submission.submitter());
  if (status != nullptr && IsBenchOfAnotherNight(submission.job(), status->record(), unix_ms)) {
    status = nullptr;
  }
  const bool resumed = status != nullptr;
  if (!resumed) {
    RETURN_IF_ERROR(SpacesOf(submission.job()).status());
    pb::JobStatus added;
    pb::JobRecord& record = *added.mutable_record();
    record.set_id(book_.next_id());
    record.set_name(submission.job().name());
    record.set_digest(digest);
    record.set_submitter(submission.submitter());
    *record.mutable_pools() = submission.job().options().pools();
    record.set_state(pb::JobRecord::INTERRUPTED);
    status = &book_.Add(std::move(added));
  }
  // Of what may differ between submissions of one job, such as its patience, the latest counts.
  if (!jobs_.contains(status->record().id()))
    store_.PutJob(status->record().id(), submission.job());
  ASSIGN_OR_RETURN(OpenJob* const job, Open(*status));
  pb::JobRecord& record = *status->mutable_record();
  record.set_submitted_unix_ms(unix_ms);
  if (record.nonces_size() == kNoncesKept) record.mutable_nonces()->erase(record.nonces().begin());
  record.add_nonces(submission.nonce());
  record.set_may_publish(submission.may_publish());
  record.set_priority(submission.priority());
  record.set_detached(submission.detached() || (job->running() && record.detached()));
  if (!job->running()) Restart(*job);
  store_.Put(*status);
  return Submitted{record.id(), resumed};
}

StatusOr<pb::JobRecord> Scheduler::Steer(const pb::Control& control) {
  ASSIGN_OR_RETURN(pb::JobStatus* const status, book_.Find(control.job()));
  pb::JobRecord& record = *status->mutable_record();
  if (!IsResumable(record)) return record;
  ASSIGN_OR_RETURN(OpenJob* const job, Open(*status));
  switch (control.action()) {
    case pb::Control::CANCEL:
      job->End(pb::JobRecord::CANCELLED);
      break;
    case pb::Control::INTERRUPT:
      if (job->running()) job->End(pb::JobRecord::INTERRUPTED);
      break;
    case pb::Control::PAUSE:
      record.set_paused(true);
      break;
    case pb::Control::RESUME:
      record.set_paused(false);
      if (job->running()) break;
      record.set_detached(true);
      Restart(*job);
      break;
    case pb::Control::PRIORITISE:
      record.set_priority(control.priority());
      for (const auto& [id, worker] : fleet_.workers) {
        pb::Urgency& urgency = *fleet_.Send(id).mutable_urgency();
        urgency.set_job(record.id());
        urgency.set_priority(control.priority());
      }
      break;
    default:
      return BadInput("the coordinator does not know this request; use one version of winnow");
  }
  if (!job->running()) record.clear_paused();
  store_.Put(*status);
  return record;
}

void Scheduler::Orphaned(uint64_t id) {
  OpenJob* job = settings_.embedded ? Find(id) : nullptr;
  if (job != nullptr && job->running() && !job->record().detached()) {
    job->End(pb::JobRecord::INTERRUPTED);
  }
}

bool Scheduler::has_detached_jobs() const {
  return std::ranges::any_of(jobs_, [](const auto& entry) {
    const OpenJob& job = *entry.second.open;
    return job.running() && job.record().detached() && !job.record().paused();
  });
}

pb::WorkerList Scheduler::Workers(const std::string& name) const {
  return ListWorkers(fleet_, name, [&](uint64_t id) -> const pb::Job& { return Find(id)->job(); });
}

Status Scheduler::Drain(const pb::Draining& draining) {
  const std::string& name = draining.worker();
  if (name.empty() || Workers(name).workers().empty()) {
    return absl::NotFoundError(
        fmt::format("no worker is called \"{}\"; `winnow workers` lists them", name));
  }
  const bool drained = !draining.undo();
  store_.PutDrained(name, drained);
  if (drained) {
    fleet_.drained.insert(name);
  } else {
    fleet_.drained.erase(name);
  }
  for (auto& [id, worker] : fleet_.workers) {
    if (worker.name() != name || std::exchange(worker.draining, drained) == drained) continue;
    for (const auto& [job_id, job] : jobs_) Offer(id, *job.open);
  }
  return OkStatus();
}

bool Scheduler::Erase(uint64_t job) {
  if (jobs_.contains(job) || book_.WithId(job) == nullptr) return false;
  store_.EraseJob(job);
  book_.Erase(job);
  return true;
}

Status Scheduler::Receive(WorkerId worker, const pb::FromWorker& message) {
  if (fleet_.workers.contains(worker) == message.has_hello()) {
    return BadInput("a worker must say hello first, and once");
  }
  fleet_.isolation.Heard(worker);
  switch (message.kind_case()) {
    case pb::FromWorker::kHello:
      return Greet(worker, message.hello());
    case pb::FromWorker::kDelivery:
      return Deliver(worker, message.delivery());
    case pb::FromWorker::kAnswer:
      Accept(worker, message.answer());
      break;
    case pb::FromWorker::kWant:
      allotter_.Want({worker, message.want()});
      break;
    case pb::FromWorker::kBacklog:
      allotter_.NoteBacklog(worker, message.backlog());
      break;
    case pb::FromWorker::kRelayed:
      relay_.Receive(worker, message.relayed());
      break;
    case pb::FromWorker::kActivity:
      fleet_.workers.at(worker).activity = message.activity();
      for (const pb::Activity::Job& spent : message.activity().jobs()) {
        if (jobs_.contains(spent.job())) jobs_[spent.job()].diagnosis->Add(spent);
      }
      break;
    case pb::FromWorker::KIND_NOT_SET:
      return BadInput("the coordinator does not know this message; use one version of winnow");
  }
  return OkStatus();
}

void Scheduler::Lost(WorkerId worker) {
  if (!fleet_.workers.contains(worker)) return;
  // One that says goodbye has handed back its leases first, and so holds none.
  std::map<const OpenJob*, std::vector<OpenJob::Holding>> holdings;
  for (const uint64_t id : fleet_.workers.at(worker).leases) {
    const Fleet::Lease& lease = fleet_.leases().at(id);
    holdings[lease.job].push_back({lease.contest, id});
  }
  const bool blamed = !stopping_ && !holdings.empty();
  for (const auto& [id, job] : jobs_) {
    if (blamed) job.open->Blame(holdings[job.open.get()], fleet_.isolation.Witnessed(worker));
    job.open->seating().Lost(worker);
  }
  fleet_.ReleaseIf(worker, [](const Fleet::Lease&) { return true; });
  fleet_.workers.erase(worker);
  allotter_.Lost(worker);
  relay_.Lost(worker);
}

StatusOr<Scheduler::Output> Scheduler::Advance(Duration now, int64_t unix_ms) {
  now_ = now;
  unix_ms_ = unix_ms;
  RETURN_IF_ERROR(Save());
  Output output;
  std::vector<OpenJob*> served;
  for (const auto& [id, job] : jobs_) {
    output.again |= job.open->Review(now, !settings_.embedded);
    if (job.open->running() && !job.open->record().paused()) served.push_back(job.open.get());
  }
  const bool tick = now - ticked_ >= kTick;
  output.again |= allotter_.Deal(std::move(served), now, tick);
  fleet_.isolation.Review([&](WorkerId worker, uint64_t id, const std::string& card) {
    OpenJob* job = Find(id);
    // An idle one has just had its turn.
    return !fleet_.workers.contains(worker) || fleet_.workers.at(worker).leases.empty() ||
           job == nullptr || job->record().paused() || job->WaitingSuspects(worker, card) == 0;
  });
  if (tick) Tick();
  RETURN_IF_ERROR(Save());

  for (auto at = jobs_.begin(); at != jobs_.end();) {
    OpenJob& job = *at->second.open;
    at->second.diagnosis->Annotate();
    if (tick || job.has_news() || !job.running()) output.progress.push_back(job.TakeProgress());
    if (!job.running()) Retire(job);
    at = job.running() ? std::next(at) : jobs_.erase(at);
  }
  output.messages = fleet_.TakeMessages();
  return output;
}

StatusOr<OpenJob*> Scheduler::Open(pb::JobStatus& status) {
  const uint64_t id = status.record().id();
  if (OpenJob* job = Find(id)) return job;
  ASSIGN_OR_RETURN(auto open, OpenJob::Load(store_, status, store_.Job(id), ids_));
  if (settings_.embedded) open->ShareFate();
  jobs_[id].diagnosis.emplace(fleet_, *open);
  return (jobs_[id].open = std::move(open)).get();
}

OpenJob* Scheduler::Find(uint64_t job) const {
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? nullptr : found->second.open.get();
}

OpenJob* Scheduler::JobOf(uint64_t contest) {
  for (const auto& [id, job] : jobs_) {
    if (job.open->Find(contest) == nullptr) continue;
    return IsResumable(job.open->record()) ? job.open.get() : nullptr;
  }
  // What an interrupted job had finished is kept for when it resumes.
  pb::JobStatus* status = book_.WithId(store_.JobOfContest(contest).value_or(0));
  if (status == nullptr || !IsResumable(status->record())) return nullptr;
  return Open(*status).value_or(nullptr);
}

void Scheduler::Restart(OpenJob& job) {
  Retire(job);
  jobs_[job.id()].diagnosis.emplace(fleet_, job);
  job.status().mutable_record()->clear_paused();
  job.Resume();
  for (const auto& [id, worker] : fleet_.workers) Offer(id, job);
}

void Scheduler::Retire(OpenJob& job) {
  relay_.Ended(job.id());
  for (auto& [id, worker] : fleet_.workers) {
    fleet_.ReleaseIf(id, [&](const Fleet::Lease& lease) { return lease.job == &job; });
    std::erase_if(worker.paces, [&](const auto& pace) { return pace.first.first == job.id(); });
    // One that is draining may hold a job from before it connected.
    if (job.seating().Lost(id) || worker.draining) fleet_.Send(id).set_drop(job.id());
    worker.answers.erase(job.id());
  }
}

Status Scheduler::Save() {
  for (const auto& [id, job] : jobs_) job.open->Save(unix_ms_);
  return store_.Commit();
}

Status Scheduler::Greet(WorkerId id, const pb::Hello& hello) {
  if (hello.protocol() != pb::PROTOCOL) {
    return BadInput(
        "the worker speaks protocol {} and the coordinator {}; use one version of winnow",
        hello.protocol(), static_cast<int>(pb::PROTOCOL));
  }
  fleet_.workers[id] = {.hello = hello, .draining = fleet_.drained.contains(hello.name())};
  fleet_.workers[id].hello.clear_held();
  const auto running = [&](uint64_t job_id) {
    const OpenJob* job = Find(job_id);
    return job != nullptr && job->running() && RunsIn(job->record(), hello.pool());
  };
  const bool stale = std::ranges::any_of(
      hello.held(), [&](const pb::Lease& lease) { return !allotter_.IsOfThisEpoch(lease.id()); });
  for (const uint64_t job : hello.jobs()) {
    if (stale || !running(job)) fleet_.Send(id).set_drop(job);
  }
  for (const auto& [job_id, job] : jobs_) Offer(id, *job.open);
  if (stale) return OkStatus();
  for (const pb::Lease& lease : hello.held()) {
    fleet_.Release(lease.id());  // Its last connection may not have been seen to end.
    if (running(lease.job()) && Find(lease.job())->Adopt(lease, now_)) {
      fleet_.Hold(id, *Find(lease.job()), lease, now_);
    } else {
      fleet_.Send(id).set_recall(lease.id());
    }
  }
  return OkStatus();
}

void Scheduler::Offer(WorkerId id, OpenJob& job) {
  const Fleet::Worker& worker = fleet_.workers.at(id);
  if (!job.running() || worker.draining || !RunsIn(job.record(), worker.hello.pool())) return;
  job.seating().Offered(id, worker.hello);
  pb::Offer& offer = *fleet_.Send(id).mutable_offer();
  offer.set_id(job.id());
  offer.set_digest(job.record().digest());
  *offer.mutable_job() = job.job();
}

void Scheduler::Accept(WorkerId id, const pb::Answer& answer) {
  Fleet::Worker& worker = fleet_.workers.at(id);
  OpenJob* job = Find(answer.job());
  if (job == nullptr || !RunsIn(job->record(), worker.hello.pool())) return;
  relay_.Answered(id, worker.slots(), answer);
  job->Answered(id, answer);
  worker.answers[answer.job()] = answer;
  jobs_[answer.job()].diagnosis->ListRefusals();
  if (answer.devices().empty()) {
    fleet_.ReleaseIf(id, [&](const Fleet::Lease& lease) { return lease.job == job; });
  }
  for (const pb::Answer::Device& device : answer.devices()) {
    if (!device.unfit().empty()) fleet_.TakeFromUnfit(id, device, *job);
  }
}

Status Scheduler::Deliver(WorkerId worker, const pb::Delivery& delivery) {
  const std::string& pool = fleet_.workers.at(worker).hello.pool();
  uint64_t applied = store_.Delivered(delivery.origin());
  uint64_t number = delivery.first() - 1;
  pb::Entry entry;
  Status status;
  for (const std::string& bytes : delivery.entries()) {
    if (!entry.ParseFromString(bytes) || !HasKnownOutcomes(entry)) {
      status = BadInput("a worker sent a damaged result");
      break;
    }
    if (++number > applied) {
      applied = number;
      OpenJob* job = allotter_.IsOfThisEpoch(entry.lease()) ? JobOf(entry.contest()) : nullptr;
      if (job != nullptr && RunsIn(job->record(), pool)) job->Apply(entry);
    }
    fleet_.Note(entry);
  }
  store_.PutDelivered(delivery.origin(), applied);
  pb::Receipt& receipt = *fleet_.Send(worker).mutable_receipt();
  receipt.set_origin(delivery.origin());
  receipt.set_last(applied);
  return status;
}

void Scheduler::Tick() {
  fleet_.RecallUnwanted(now_);
  for (auto& [id, worker] : fleet_.workers) {
    if (!worker.draining || !worker.leases.empty()) continue;
    worker.answers.clear();
    for (const auto& [job_id, job] : jobs_) {
      if (job.open->seating().Lost(id)) fleet_.Send(id).set_drop(job_id);
    }
  }
  relay_.Share([&](const Relay::Asker& asker) { return fleet_.Holds(asker.first, asker.second); },
               [&](WorkerId worker) { return !fleet_.workers.at(worker).draining; });
  const Duration elapsed = now_ - std::exchange(ticked_, now_);
  for (auto& [id, job] : jobs_) job.diagnosis->Age(elapsed);
}

}  // namespace winnow
