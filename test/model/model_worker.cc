#include "test/model/model_worker.h"

namespace winnow {
namespace {

constexpr Duration kDeliveryInterval = std::chrono::milliseconds(25);

}  // namespace

ModelWorker::ModelWorker(Timeline& timeline, const Settings& settings)
    : timeline_(timeline),
      settings_(settings),
      process_(timeline),
      outbox_(Outbox::Open(settings.directory / "outbox", timeline.Id()).value()),
      dispatcher_(settings.slots) {
  services_.directory = settings.directory;
  services_.slots = settings.slots;
  services_.open = [this](const pb::Job& job, const Workspace&) {
    return settings_.open(job, meter_);
  };
  services_.report = [this](const pb::Entry& entry) { running_.back().entries.push_back(entry); };
}

void ModelWorker::Connected(Send send) {
  send_ = std::move(send);
  pb::FromWorker message;
  pb::Hello& hello = *message.mutable_hello();
  hello.set_protocol(pb::PROTOCOL);
  hello.set_name(settings_.name);
  hello.set_slots(settings_.slots);
  for (const auto& [id, job] : jobs_) hello.add_jobs(id);
  for (pb::Lease& lease : dispatcher_.Held()) *hello.add_held() = std::move(lease);
  send_(std::move(message));
  outbox_->Rewind();
  Flush();
  dispatcher_.AskAll();
  Dispatch();
}

void ModelWorker::Handle(const pb::ToWorker& message) {
  dispatcher_.Clock(timeline_.now());
  if (message.has_urgency()) dispatcher_.Prioritise(message.urgency());
  if (message.has_receipt()) outbox_->Acknowledge(message.receipt());
  if (message.has_offer()) Consider(message.offer());
  if (message.has_lease()) {
    Job& job = jobs_.at(message.lease().job());
    dispatcher_.Add(job.shifts.For(job.assignment, message.lease()));
  }
  if (message.has_drop()) {
    jobs_.erase(message.drop());
    dispatcher_.Drop(message.drop());
  }
  if (message.has_recall()) {
    if (std::optional<pb::Entry> entry = dispatcher_.Recall(message.recall())) Report(*entry);
  }
  Dispatch();
}

void ModelWorker::Consider(const pb::Offer& offer) {
  std::shared_ptr<Assignment>& assignment = jobs_[offer.id()].assignment;
  if (!assignment) assignment = Assignment::Open(services_, offer, {}).value();
  pb::FromWorker message;
  *message.mutable_answer() = assignment->Acceptance();
  for (const auto& device : message.answer().devices()) dispatcher_.Ask(device.card());
  Say(std::move(message));
}

void ModelWorker::Dispatch() {
  for (Task& admitted : dispatcher_.Admit(timeline_.now())) {
    const auto running = running_.insert(running_.end(), {std::move(admitted)});
    Task& task = running->task;
    meter_ = {.start = timeline_.now(), .lease = &task.batch->shift->lease()};
    task.errand->Run(task.need, task.batch->stop.get_token());
    running->took = meter_.spent;
    process_.After(meter_.spent, [this, running] { Finish(running); });
  }
  for (const std::string& card : dispatcher_.TakeWants()) {
    pb::FromWorker message;
    message.set_want(card);
    Say(std::move(message));
  }
  for (pb::Backlog& backlog : dispatcher_.TakeBacklogs()) {
    pb::FromWorker message;
    *message.mutable_backlog() = std::move(backlog);
    Say(std::move(message));
  }
  dispatcher_.TakeTrash();
}

void ModelWorker::Finish(std::list<Running>::iterator running) {
  for (pb::Entry& entry : running->entries) Report(std::move(entry));
  dispatcher_.Clock(timeline_.now());
  dispatcher_.Finish(std::move(running->task), running->took);
  running_.erase(running);
  Dispatch();
}

void ModelWorker::Report(pb::Entry entry) {
  settings_.stamp(entry);
  outbox_->Append(entry);
  if (entry.ends_lease()) {
    Flush();
  } else if (!std::exchange(flush_due_, true)) {
    process_.After(kDeliveryInterval, [this] {
      flush_due_ = false;
      Flush();
    });
  }
}

void ModelWorker::Flush() {
  if (!send_) return;
  for (pb::Delivery& delivery : outbox_->TakeUnsent()) {
    pb::FromWorker message;
    *message.mutable_delivery() = std::move(delivery);
    send_(std::move(message));
  }
}

void ModelWorker::Say(pb::FromWorker message) {
  Flush();
  if (send_) send_(std::move(message));
}

}  // namespace winnow
