#include "worker/pipeline.h"

namespace winnow {
namespace {

constexpr Duration kReportInterval = std::chrono::seconds(1);

Duration Now() { return std::chrono::steady_clock::now().time_since_epoch(); }

}  // namespace

Pipeline::Pipeline(size_t slots, Send send)
    : send_(std::move(send)),
      dispatcher_(slots),
      reporter_([this](const std::stop_token& stop) { ReportActivity(stop); }) {}

Pipeline::~Pipeline() {
  With([&](Dispatcher& dispatcher) {
    dispatcher.Drop(std::nullopt);
    closing_ = true;
    admitted_.notify_all();
  });
  threads_.clear();
}

void Pipeline::With(const std::function<void(Dispatcher&)>& use) {
  Lock lock(mutex_);
  dispatcher_.Clock(Now());
  use(dispatcher_);
  Dispatch(0);
  EmptyTrash(lock);
}

void Pipeline::Work() {
  Lock lock(mutex_);
  while (true) {
    admitted_.wait(lock, [&] { return closing_ || !runnable_.empty(); });
    if (closing_) return;
    Task task = std::move(runnable_.front());
    runnable_.pop_front();
    ++busy_;
    lock.unlock();

    const Duration start = Now();
    const std::stop_token stop = task.batch->stop.get_token();
    if (!stop.stop_requested()) task.errand->Run(task.need, stop);
    if (task.errand->need() == Errand::Need::kDone) task.errand.reset();
    const Duration elapsed = Now() - start;

    lock.lock();
    --busy_;
    dispatcher_.Clock(start + elapsed);
    dispatcher_.Finish(std::move(task), elapsed);
    Dispatch(1);
    EmptyTrash(lock);
  }
}

void Pipeline::ReportActivity(const std::stop_token& stop) {
  std::condition_variable_any stopped;
  Lock lock(mutex_);
  while (!stopped.wait_for(lock, stop, kReportInterval, [&] { return stop.stop_requested(); })) {
    dispatcher_.Clock(Now());
    pb::FromWorker message;
    *message.mutable_activity() = dispatcher_.TakeActivity();
    send_(std::move(message));
  }
}

// A thread that has just finished a step takes one of the next itself, which saves a wake-up.
void Pipeline::Dispatch(size_t own_share) {
  if (closing_) return;
  std::vector<Task> admitted = dispatcher_.Admit(Now());
  for (size_t i = 0; i < admitted.size(); ++i) {
    runnable_.push_back(std::move(admitted[i]));
    if (i >= own_share) admitted_.notify_one();
  }
  while (threads_.size() < busy_ + runnable_.size()) threads_.emplace_back(&Pipeline::Work, this);
  for (const std::string& card : dispatcher_.TakeWants()) {
    pb::FromWorker message;
    message.set_want(card);
    send_(std::move(message));
  }
  for (pb::Backlog& backlog : dispatcher_.TakeBacklogs()) {
    pb::FromWorker message;
    *message.mutable_backlog() = std::move(backlog);
    send_(std::move(message));
  }
}

void Pipeline::EmptyTrash(Lock& lock) {
  std::vector<Task> trash = dispatcher_.TakeTrash();
  if (trash.empty()) return;
  if (!runnable_.empty()) admitted_.notify_one();
  lock.unlock();
  trash.clear();
  lock.lock();
}

}  // namespace winnow
