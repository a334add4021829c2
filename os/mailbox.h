#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/units.h"

namespace winnow {

// Hands items from any thread to one that takes them in batches. Thread-safe.
template <typename T>
class Mailbox {
 public:
  // False, and the item is dropped, once the mailbox is closed.
  bool Put(T item) {
    const std::lock_guard lock(mutex_);
    if (closed_) return false;
    items_.push_back(std::move(item));
    arrived_.notify_one();
    return true;
  }

  // All that has arrived, waiting up to `patience` for the first. Nothing once closed and empty.
  std::optional<std::vector<T>> Take(Duration patience = std::chrono::hours(1)) {
    std::unique_lock lock(mutex_);
    arrived_.wait_for(lock, patience, [&] { return closed_ || !items_.empty(); });
    if (closed_ && items_.empty()) return std::nullopt;
    return std::exchange(items_, {});
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    arrived_.notify_all();
  }

  size_t size() const {
    const std::lock_guard lock(mutex_);
    return items_.size();
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<T> items_;
  bool closed_ = false;
};

}  // namespace winnow
