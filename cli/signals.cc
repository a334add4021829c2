#include "cli/signals.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>

#include "cli/command.h"

namespace winnow {
namespace {

std::atomic<bool> watched = false;
std::atomic<int> received = 0;
sem_t arrival;

void Handle(int signal) {
  if (!watched.exchange(false)) _exit(static_cast<int>(ExitStatus::kInterrupted));
  received = signal;
  sem_post(&arrival);
}

}  // namespace

void ExitOnSignals() {
  sem_init(&arrival, 0, 0);
  std::signal(SIGINT, Handle);
  std::signal(SIGTERM, Handle);
}

SignalWatch::SignalWatch()
    : waiter_([this] {
        TEMP_FAILURE_RETRY(sem_wait(&arrival));
        source_.request_stop();
      }) {
  watched = true;
}

SignalWatch::~SignalWatch() {
  if (watched.exchange(false)) sem_post(&arrival);
}

int SignalWatch::signal() const { return received; }

void AwaitStop(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, stop, [] { return false; });
}

}  // namespace winnow
