#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/value.h"

namespace winnow {

// The values of one parameter: a list, or an arithmetic series that costs nothing however long it
// is. Immutable and cheap to copy.
class Series {
 public:
  struct Range {
    int64_t start = 0;
    int64_t step = 1;
    uint64_t count = 0;

    int64_t operator[](uint64_t position) const {
      return static_cast<int64_t>(static_cast<uint64_t>(start) +
                                  position * static_cast<uint64_t>(step));
    }
    std::optional<uint64_t> Find(int64_t value) const;
  };

  explicit Series(Range range) : range_(range) {}
  explicit Series(std::vector<Value> values);

  uint64_t size() const { return list_ ? list_->values.size() : range_.count; }
  Value operator[](uint64_t position) const {
    return list_ ? list_->values[position] : Value(range_[position]);
  }
  // The value's first position. If no value of its type is equal, 1, 1.0 and True stand for one
  // another, as in Python.
  std::optional<uint64_t> Find(const Value& value) const;

  // Exactly one of these is not null.
  const Range* range() const { return list_ ? nullptr : &range_; }
  const std::vector<Value>* list() const { return list_ ? &list_->values : nullptr; }

 private:
  // Hashes and compares what is pointed at.
  struct ByValue {
    size_t operator()(const Value* value) const;
    bool operator()(const Value* one, const Value* other) const { return *one == *other; }
  };
  struct List {
    std::vector<Value> values;
    // Into `values`. Most lists are never searched, so the first Find fills it.
    mutable absl::flat_hash_set<const Value*, ByValue, ByValue> firsts;
    mutable std::once_flag indexed;
  };

  Range range_;
  std::shared_ptr<const List> list_;
};

struct Parameter {
  std::string name;
  Series values;
};

}  // namespace winnow
