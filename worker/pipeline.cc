#include "worker/pipeline.h"

namespace winnow {
namespace {

Duration Now() { return std::chrono::steady_clock::now().time_since_epoch(); }

}  // namespace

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
  use(dispatcher_);
  Dispatch(0);
  EmptyTrash(lock);
}

void Pipeline::Work() {
  Lock lock(mutex_);
  while (true) {
    admitted_.wait(lock, [&] { return closing_ || !runnable_.empty(); });
    if (closing_) return;
    Dispatcher::Task task = std::move(runnable_.front());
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
    dispatcher_.Finish(std::move(task), elapsed);
    Dispatch(1);
    EmptyTrash(lock);
  }
}

// A thread that has just finished a step takes one of the next itself, which saves a wake-up.
void Pipeline::Dispatch(size_t own_share) {
  if (closing_) return;
  std::vector<Dispatcher::Task> admitted = dispatcher_.Admit(Now());
  for (size_t i = 0; i < admitted.size(); ++i) {
    runnable_.push_back(std::move(admitted[i]));
    if (i >= own_share) admitted_.notify_one();
  }
  while (threads_.size() < busy_ + runnable_.size()) threads_.emplace_back(&Pipeline::Work, this);
  for (const std::string& card : dispatcher_.TakeWants()) want_(card);
}

void Pipeline::EmptyTrash(Lock& lock) {
  std::vector<Dispatcher::Task> trash = dispatcher_.TakeTrash();
  if (trash.empty()) return;
  if (!runnable_.empty()) admitted_.notify_one();
  lock.unlock();
  trash.clear();
  lock.lock();
}

}  // namespace winnow
