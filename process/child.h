#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/status.h"
#include "core/units.h"
#include "process/environment.h"
#include "process/exit.h"

namespace winnow {

struct ChildOptions {
  std::string role;
  EnvironmentChanges environment;  // To this process's own.
  int niceness = 0;                // Added to this process's own.
};

struct Reply {
  std::string bytes;
  // Set, instead of `bytes`, if the child died or was killed at the deadline. Its output is what
  // the child printed since the latest request, or for the first request since it started.
  std::optional<Exit> death;
};

// A long-lived helper in one of the roles given to RunRole. It and all that it starts are killed
// when this object or this process goes, even by kill -9. One thread at a time uses it, which need
// not be the one that started it.
class Child {
 public:
  // Returns at once: the helper loads while the caller goes on.
  static StatusOr<Child> Start(const ChildOptions& options);
  Child(Child&&) noexcept;
  Child& operator=(Child&&) noexcept;
  ~Child();

  // Sends a request and waits for the next reply. A stop kills the child and gives kCancelled.
  StatusOr<Reply> Call(std::string_view request, Duration timeout,
                       const std::stop_token& stop = {});
  // Waits for a further reply, from a role that sends several for one request.
  StatusOr<Reply> Receive(Duration timeout, const std::stop_token& stop = {});

  // False once a call has reported a death, been stopped or failed: start another.
  bool alive() const { return state_ != nullptr; }

 private:
  struct State;

  explicit Child(std::unique_ptr<State> state);
  StatusOr<Reply> Exchange(std::optional<std::string_view> request, Duration timeout,
                           const std::stop_token& stop);

  std::unique_ptr<State> state_;
};

}  // namespace winnow
