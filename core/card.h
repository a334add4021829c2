#pragma once

#include <vector>

#include "core/units.h"

namespace winnow {

// One problem on one card: all that heats and finals know of the world. When a call reports a
// failure, the card has already recorded why, and that config must not be used again.
class Card {
 public:
  enum class Verdict { kRight, kUnchecked, kFailed };

  virtual ~Card() = default;

  // Appends `count` samples of the config, in the order taken. False if it failed. Only a
  // recording appends fewer, or none: it has no more.
  virtual bool Time(Index config, int count, std::vector<double>& samples_ns) = 0;
  // The device time of all calls to Time so far. A sample can cost far more than it reads, as when
  // it is a batch of launches or a whole process.
  virtual Duration spent() const = 0;
  // kUnchecked means that the job has no reference.
  virtual Verdict Verify(Index config) = 0;
};

}  // namespace winnow
