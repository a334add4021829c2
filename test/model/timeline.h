// Simulated time, and the processes that live in it.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "core/split_mix.h"
#include "core/units.h"

namespace winnow {

// Runs events in order of time, and those of one time in order of arrival.
class Timeline {
 public:
  using Event = std::function<void()>;

  explicit Timeline(uint64_t seed) : random_(seed) {}

  Duration now() const { return now_; }
  void After(Duration delay, Event event);
  // False if there was no event left.
  bool RunNext();

  // All of a simulation's chance comes from here.
  uint64_t Below(uint64_t bound) { return random_.Below(bound); }
  bool OneIn(uint64_t odds) { return Below(odds) == 0; }
  Duration UpTo(Duration most) { return Duration(Below(most.count() + 1)); }
  uint64_t Id() { return random_.Next(); }

 private:
  struct Due {
    Duration time;
    uint64_t serial;
    Event event;

    bool operator<(const Due& other) const {
      return std::tie(time, serial) > std::tie(other.time, other.serial);
    }
  };

  SplitMix random_;
  Duration now_{0};
  uint64_t serial_ = 0;
  std::vector<Due> heap_;
};

// Its events wait while it is frozen, and never happen once it is destroyed.
class Process {
 public:
  explicit Process(Timeline& timeline) : timeline_(timeline) {}
  Process(const Process&) = delete;

  // What runs the event as one of this process's, and may outlive it.
  Timeline::Event Own(Timeline::Event event);
  void After(Duration delay, Timeline::Event event) {
    timeline_.After(delay, Own(std::move(event)));
  }
  void Freeze(Duration time);

 private:
  struct Life {
    int freezes = 0;
    std::deque<Timeline::Event> waiting;
  };

  Timeline& timeline_;
  const std::shared_ptr<Life> life_ = std::make_shared<Life>();
};

}  // namespace winnow
