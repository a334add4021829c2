#include "worker/worker.h"

#include <algorithm>

#include "process/user.h"
#include "worker/favour.h"

namespace winnow {
namespace {

pb::Entry Declined(const pb::Lease& lease) {
  pb::Entry entry;
  entry.set_contest(lease.contest());
  entry.set_lease(lease.id());
  entry.set_ends_lease(true);
  return entry;
}

pb::FromWorker Refusal(uint64_t job, const Status& why) {
  pb::FromWorker message;
  pb::Answer& answer = *message.mutable_answer();
  answer.set_job(job);
  answer.set_refusal(Message(why));
  answer.set_bad_input(IsBadInput(why));
  return message;
}

}  // namespace

Worker::Worker(Services services, std::string name, Send send)
    : services_(std::move(services)),
      name_(std::move(name)),
      send_(std::move(send)),
      health_({services_.report, std::bind_front(&Worker::Bench, this)}),
      pipeline_(services_.slots, send_) {
  services_.refuse = [this](uint64_t job, const Status& why) { Refuse(job, why); };
  services_.postpone = [this](uint64_t job, const Status& why) { send_(Refusal(job, why)); };
  services_.tools = std::make_shared<ToolCache>(ReachableDirectory(services_.directory) / "tools",
                                                services_.tool_cache_bytes);
  services_.outsourcer = std::make_shared<Outsourcer>(send_);
  services_.health = &health_;
}

Worker::~Worker() {
  while (!jobs_.empty()) Drop(jobs_.begin()->first);
}

pb::Hello Worker::Greet() {
  pb::Hello hello;
  hello.set_protocol(pb::PROTOCOL);
  hello.set_name(name_);
  hello.set_slots(services_.slots);
  for (const auto& [id, job] : jobs_) hello.add_jobs(id);
  pipeline_.With([&](Dispatcher& dispatcher) {
    for (pb::Lease& lease : dispatcher.Held()) *hello.add_held() = std::move(lease);
    dispatcher.AskAll();
  });
  const std::lock_guard lock(answer_mutex_);
  for (const auto& [card, device] : quarantined_) *hello.add_devices() = device;
  return hello;
}

void Worker::Handle(const pb::ToWorker& message) {
  if (message.has_offer()) Consider(message.offer());
  if (message.has_lease()) Take(message.lease());
  if (message.has_drop()) Drop(message.drop());
  if (message.has_urgency()) {
    pipeline_.With([&](Dispatcher& dispatcher) { dispatcher.Prioritise(message.urgency()); });
  }
  if (message.has_relayed()) {
    if (message.relayed().kind() == pb::Relayed::REQUEST) {
      Help(message.relayed());
    } else {
      services_.outsourcer->Receive(message.relayed());
    }
  }
  if (message.has_remote_slots()) {
    const pb::RemoteSlots& share = message.remote_slots();
    services_.outsourcer->Allow(share);
    pipeline_.With(
        [&](Dispatcher& dispatcher) { dispatcher.SetRemoteSlots(share.job(), share.slots()); });
  }
  if (message.has_recall()) {
    std::optional<pb::Entry> entry;
    pipeline_.With([&](Dispatcher& dispatcher) { entry = dispatcher.Recall(message.recall()); });
    if (entry) services_.report(*entry);
  }
}

bool Worker::HoldsWork() {
  bool holds = false;
  pipeline_.With([&](Dispatcher& dispatcher) { holds = dispatcher.holds_any(); });
  return holds;
}

void Worker::HandBack() {
  std::vector<pb::Lease> held;
  pipeline_.With([&](Dispatcher& dispatcher) { held = dispatcher.Held(); });
  while (!jobs_.empty()) Drop(jobs_.begin()->first);
  for (const pb::Lease& lease : held) services_.report(Declined(lease));
}

void Worker::CutOff() {
  pipeline_.With([](Dispatcher& dispatcher) { dispatcher.ForgetRemoteSlots(); });
  services_.outsourcer->CutOff();
}

void Worker::Consider(const pb::Offer& offer) {
  std::unique_lock lock(mutex_);
  const auto known = jobs_.find(offer.id());
  if (known != jobs_.end() && known->second.digest == offer.digest() && !known->second.refused) {
    if (known->second.assignment) Accept(*known->second.assignment);
    return;
  }
  lock.unlock();
  Drop(offer.id());
  lock.lock();
  Job& job = jobs_[offer.id()];
  job.digest = offer.digest();
  job.opener = std::jthread([this, &job, offer](const std::stop_token& stop) {
    const auto assignment = Assignment::Open(services_, offer, stop);
    if (stop.stop_requested()) return;
    if (!assignment.ok()) {
      Refuse(offer.id(), assignment.status());
      return;
    }
    {
      const std::lock_guard guard(mutex_);
      job.assignment = *assignment;
    }
    Accept(**assignment);
  });
}

void Worker::Accept(const Assignment& assignment) {
  pb::FromWorker message;
  pb::Answer& answer = *message.mutable_answer() = assignment.Acceptance();
  {
    const std::lock_guard lock(answer_mutex_);
    for (auto& device : *answer.mutable_devices()) {
      health_.Annotate(answer.job(), device);
      if (device.quarantined()) quarantined_[device.card()] = device;
    }
    send_(message);
  }
  pipeline_.With([&](Dispatcher& dispatcher) {
    for (const auto& device : message.answer().devices()) dispatcher.Ask(device.card());
  });
}

void Worker::Refuse(uint64_t id, const Status& why) {
  {
    const std::lock_guard lock(mutex_);
    const auto job = jobs_.find(id);
    if (job == jobs_.end() || std::exchange(job->second.refused, true)) return;
  }
  pipeline_.With([&](Dispatcher& dispatcher) { dispatcher.Drop(id); });
  send_(Refusal(id, why));
}

void Worker::Help(const pb::Relayed& request) {
  std::unique_lock lock(mutex_);
  const auto job = jobs_.find(request.job());
  auto favour = job == jobs_.end() ? Favour(nullptr, request, {}, send_)
                                   : Favour(job->second.assignment, request,
                                            job->second.favours.get_token(), send_);
  lock.unlock();
  pipeline_.With([&](Dispatcher& dispatcher) { dispatcher.AddFavour(std::move(favour)); });
}

void Worker::Bench(const std::string& card) {
  std::vector<std::shared_ptr<Assignment>> assignments;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, job] : jobs_) {
      if (job.assignment && !job.refused && !health_.IsFit(id, card)) {
        assignments.push_back(job.assignment);
      }
    }
  }
  pipeline_.With([&](Dispatcher& dispatcher) {
    dispatcher.DropLeases(
        [&](const pb::Lease& lease) { return !health_.IsFit(lease.job(), lease.card()); });
  });
  for (const auto& assignment : assignments) Accept(*assignment);
}

void Worker::Take(const pb::Lease& lease) {
  if (!lease.quarantine().empty()) {
    health_.Quarantine(lease, lease.quarantine(), /*passed_before=*/false);
  }
  std::unique_ptr<Shift> shift = ShiftFor(lease);
  if (!shift) services_.report(Declined(lease));
  pipeline_.With([&](Dispatcher& dispatcher) {
    dispatcher.Ask(lease.card());
    // The answer that says that its card is unfit ends the lease.
    if (shift && health_.IsFit(lease.job(), lease.card())) dispatcher.Add(std::move(shift));
  });
}

std::unique_ptr<Shift> Worker::ShiftFor(const pb::Lease& lease) {
  std::unique_lock lock(mutex_);
  const auto found = jobs_.find(lease.job());
  if (found == jobs_.end() || found->second.refused || !found->second.assignment) return nullptr;
  const std::shared_ptr<Assignment> assignment = found->second.assignment;
  lock.unlock();
  return found->second.shifts.For(assignment, lease);
}

void Worker::Drop(uint64_t id) {
  std::unique_lock lock(mutex_);
  auto job = jobs_.extract(id);
  lock.unlock();
  if (job) job.mapped().favours.request_stop();
  health_.Forget(id);
  pipeline_.With([&](Dispatcher& dispatcher) { dispatcher.Drop(id); });
}

}  // namespace winnow
