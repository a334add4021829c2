#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "worker/task.h"

namespace winnow {

// Where the time of each card, and of each job on it, goes.
class Timesheet {
 public:
  // The flows outlive it.
  explicit Timesheet(const Flows& flows) : flows_(flows) {}

  // The card has been idle so far.
  void Add(const std::string& card);
  // Wall time counts from the first call.
  void Clock(Duration now);
  Duration now() const { return now_.value_or(Duration(0)); }
  // Decides what the time from now on counts as. `hosting` is whether any slot is busy.
  void Observe(bool hosting);
  pb::Activity Take();

 private:
  struct Sheet {
    pb::Activity::State state = pb::Activity::IDLE;
    std::array<Duration, pb::Activity::State_ARRAYSIZE> spent{};
  };

  const Flows& flows_;
  std::map<std::string, Sheet> cards_;
  std::optional<Duration> now_;
  Duration wall_{0};
};

}  // namespace winnow
