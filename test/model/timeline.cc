#include "test/model/timeline.h"

#include <algorithm>

namespace winnow {

void Timeline::After(Duration delay, Event event) {
  heap_.push_back({now_ + delay, serial_++, std::move(event)});
  std::push_heap(heap_.begin(), heap_.end());
}

bool Timeline::RunNext() {
  if (heap_.empty()) return false;
  std::pop_heap(heap_.begin(), heap_.end());
  const Due due = std::move(heap_.back());
  heap_.pop_back();
  now_ = due.time;
  due.event();
  return true;
}

Timeline::Event Process::Own(Timeline::Event event) {
  return [weak = std::weak_ptr(life_), event = std::move(event)] {
    const std::shared_ptr<Life> life = weak.lock();
    if (!life) return;
    if (life->freezes > 0) {
      life->waiting.push_back(event);
    } else {
      event();
    }
  };
}

void Process::Freeze(Duration time) {
  ++life_->freezes;
  timeline_.After(time, [weak = std::weak_ptr(life_)] {
    std::deque<Timeline::Event> waiting;
    if (const auto life = weak.lock(); life && --life->freezes == 0) waiting.swap(life->waiting);
    for (const Timeline::Event& event : waiting) {
      if (!weak.expired()) event();
    }
  });
}

}  // namespace winnow
