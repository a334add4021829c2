#pragma once

#include <algorithm>
#include <chrono>

#include "core/units.h"

namespace winnow {

// Allows a burst of events, and after it a steady rate.
class RateLimit {
 public:
  RateLimit(int burst, int per_second)
      : cost_(Duration(std::chrono::seconds(1)) / per_second), credit_(burst * cost_) {}

  bool Allow(Duration now) {
    const Duration paid_until = std::max(paid_until_, now) + cost_;
    if (paid_until - now > credit_) return false;
    paid_until_ = paid_until;
    return true;
  }
  // It is as if new.
  bool rested(Duration now) const { return paid_until_ <= now; }

 private:
  Duration cost_;
  Duration credit_;
  Duration paid_until_{0};
};

}  // namespace winnow
