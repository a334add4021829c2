// Whose turn it is, among the jobs on one worker.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>
#include <utility>

#include "core/units.h"

namespace winnow {

// A party's use of the worker, among rivals who are owed the same. One that is new, or has had no
// work here, is at most a second behind the busiest, or that one's last step if it was longer.
class Usage {
 public:
  // The rivals have `floor` in common, and it outlives them.
  explicit Usage(Duration& floor) : floor_(floor) {}

  Duration value() const { return std::max(used_, floor_); }
  void Add(Duration step) {
    used_ = value() + step;
    floor_ = std::max(floor_, used_ - std::max<Duration>(step, std::chrono::seconds(1)));
  }

 private:
  Duration& floor_;
  Duration used_{0};
};

struct SubmitterTurn {
  Usage usage;
  Duration floor{0};  // Of its jobs.
};

struct JobTurn {
  JobTurn(uint64_t job, SubmitterTurn& submitter)
      : job(job), submitter(submitter), usage(submitter.floor) {}

  // The lower, the sooner.
  auto rank() const {
    return std::tuple(-int64_t{priority}, submitter.usage.value(), usage.value(), job);
  }
  void Charge(Duration step) {
    submitter.usage.Add(step);
    usage.Add(step);
  }

  const uint64_t job;
  SubmitterTurn& submitter;
  Usage usage;
  int priority = 0;
  size_t hosting = 0;  // Its host steps that are running.
};

// Its front is the oldest item of the job whose turn it is. A job's turn outlives its items.
template <typename T>
class TurnQueue {
 public:
  bool empty() const { return size_ == 0; }
  size_t size() const { return size_; }

  void Push(const JobTurn& turn, T item, bool first = false) {
    std::deque<T>& line = lines_[&turn];
    line.insert(first ? line.begin() : line.end(), std::move(item));
    ++size_;
  }
  T& front() { return Next()->second.front(); }
  T Pop() {
    const auto line = Next();
    T item = std::move(line->second.front());
    line->second.pop_front();
    if (line->second.empty()) lines_.erase(line);
    --size_;
    return item;
  }
  // How many would go before one more of this job's.
  size_t Before(const JobTurn& turn) const {
    size_t count = 0;
    for (const auto& [other, line] : lines_) {
      if (other->rank() <= turn.rank()) count += line.size();
    }
    return count;
  }
  // `take` returns whether it has taken the item. It sees them in the order of the jobs' ids.
  template <typename Take>
  void Remove(const Take& take) {
    size_ = 0;
    for (auto& [turn, line] : std::exchange(lines_, {})) {
      for (T& item : line) {
        if (!take(item)) Push(*turn, std::move(item));
      }
    }
  }

 private:
  struct ByJob {
    bool operator()(const JobTurn* one, const JobTurn* other) const {
      return std::pair(one->job, one) < std::pair(other->job, other);
    }
  };

  auto Next() {
    return std::ranges::min_element(lines_, {},
                                    [](const auto& line) { return line.first->rank(); });
  }

  std::map<const JobTurn*, std::deque<T>, ByJob> lines_;  // None is empty.
  size_t size_ = 0;
};

}  // namespace winnow
