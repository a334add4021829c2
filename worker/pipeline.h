#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "worker/dispatcher.h"

namespace winnow {

// Takes the steps that a dispatcher admits, on as many threads as that needs. Thread-safe.
class Pipeline {
 public:
  // Asks the coordinator for leases, and tells it what the cards are doing. It must not block, nor
  // call the pipeline.
  using Send = std::function<void(pb::FromWorker)>;

  Pipeline(size_t slots, Send send);
  // Stops all work and waits for it.
  ~Pipeline();

  // Lends the dispatcher, and then does what follows from any change.
  void With(const std::function<void(Dispatcher&)>& use);

 private:
  using Lock = std::unique_lock<std::mutex>;

  void Work();
  void ReportActivity(const std::stop_token& stop);
  void Dispatch(size_t own_share);
  void EmptyTrash(Lock& lock);

  const Send send_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable admitted_;
  Dispatcher dispatcher_;
  std::deque<Task> runnable_;
  size_t busy_ = 0;
  bool closing_ = false;
  std::vector<std::jthread> threads_;
  std::jthread reporter_;
};

}  // namespace winnow
