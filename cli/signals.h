// What SIGINT and SIGTERM do.
#pragma once

#include <stop_token>
#include <thread>

namespace winnow {

// From now on they end the process at once, with the status for an interruption.
void ExitOnSignals();

// While one exists, the first of them requests a stop instead. At most one may exist.
class SignalWatch {
 public:
  SignalWatch();
  ~SignalWatch();

  std::stop_token token() const { return source_.get_token(); }
  // The signal that came, or 0.
  int signal() const;

 private:
  std::stop_source source_;
  std::jthread waiter_;
};

// Returns when a stop is requested.
void AwaitStop(const std::stop_token& stop);

}  // namespace winnow
