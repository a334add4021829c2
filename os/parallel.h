#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/status.h"

namespace winnow {

// Calls `each` with every number below `count`, on up to `threads` threads. No call begins after
// one has failed, and that first failure is returned.
inline Status ForEachInParallel(size_t count, size_t threads,
                                const std::function<Status(size_t)>& each) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  Status first;
  const auto work = [&] {
    for (size_t at = next++; at < count; at = next++) {
      const Status status = each(at);
      if (status.ok()) continue;
      const std::lock_guard lock(mutex);
      first.Update(status);
      next = count;
    }
  };
  std::vector<std::jthread> others;
  while (others.size() + 1 < std::min(threads, count)) others.emplace_back(work);
  work();
  others.clear();
  return first;
}

}  // namespace winnow
