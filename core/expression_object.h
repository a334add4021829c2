// The values that an expression computes with, and the memory that they live in.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>

#include "core/series.h"
#include "core/value.h"

namespace winnow::expression {

// Owns nothing, and fits in two registers. An error is an object too: exceptions would be too slow
// for a constraint that divides by zero at a million rejected configs.
struct Object {
  enum Kind : uint32_t { kInteger, kFlag, kReal, kText, kList, kTuple, kRange, kError };

  static Object Integer(int64_t value) { return {kInteger, 0, {.integer = value}}; }
  static Object Flag(bool value) { return {kFlag, 0, {.integer = value}}; }
  // Never infinite or NaN: those become errors.
  static Object Real(double value) {
    if (std::isnan(value)) return Error("the result is not a real number");
    if (std::isinf(value)) return Error("the result is too large for a float");
    return {kReal, 0, {.real = value}};
  }
  // These two point to their argument.
  // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): the size is kept too.
  static Object Text(std::string_view text) {
    return {kText, static_cast<uint32_t>(text.size()), {.letters = text.data()}};
  }
  static Object Error(std::string_view message) {
    return {kError, static_cast<uint32_t>(message.size()), {.letters = message.data()}};
  }
  // NOLINTEND(bugprone-suspicious-stringview-data-usage)
  static Object Overflow() { return Error("the result does not fit in a 64-bit integer"); }
  static Object Of(const Value& value) {
    if (const auto* integer = std::get_if<int64_t>(&value)) return Integer(*integer);
    if (const auto* real = std::get_if<double>(&value)) return Real(*real);
    if (const auto* flag = std::get_if<bool>(&value)) return Flag(*flag);
    return Text(std::get<std::string>(value));
  }

  bool failed() const { return kind == kError; }
  bool is_integer() const { return kind <= kFlag; }
  bool is_number() const { return kind <= kReal; }
  bool is_scalar() const { return kind <= kText; }
  bool is_sequence() const { return kind >= kList && kind <= kRange; }
  std::string_view type_name() const;

  double number() const { return kind == kReal ? real : static_cast<double>(integer); }
  std::string_view text() const { return {letters, size}; }
  bool truth() const {
    return is_integer() ? integer != 0 : kind == kReal ? real != 0 : length() != 0;
  }
  uint64_t length() const { return kind == kRange ? range->count : size; }
  // Of a sequence.
  Object operator[](uint64_t i) const { return kind == kRange ? Integer((*range)[i]) : items[i]; }
  // Of a scalar.
  Value ToValue() const;

  Kind kind;
  uint32_t size;
  union {
    int64_t integer;
    double real;
    const char* letters;
    const Object* items;
    const Series::Range* range;
  };
};

// Holds the objects that evaluations make, and bounds the time and memory of each evaluation.
class Heap {
 public:
  static constexpr uint64_t kMaxItems = 1'000'000;

  static Object TooLong() { return Object::Error("the result has over 1,000,000 items"); }
  static Object TooMuchWork() {
    return Object::Error("it takes over 50,000,000 steps or 128 MiB to evaluate");
  }

  // Starts an evaluation. True if all earlier objects were freed to make room.
  bool Begin() {
    steps_ = 0;
    return bytes_ != 0 && Reclaim();
  }
  // False once the evaluation has taken too much.
  bool Spend(uint64_t steps) { return (steps_ += steps) <= kMaxSteps && bytes_ <= kMaxBytes; }
  uint64_t steps() const { return std::min(steps_, kMaxSteps); }

  // These copy their argument.
  Object Sequence(Object::Kind kind, std::span<const Object> items);
  Object Text(std::string_view text);
  Object Range(Series::Range range);
  Object Error(std::string_view message);

 private:
  static constexpr uint64_t kMaxSteps = 50'000'000;
  static constexpr uint64_t kMaxBytes = 128 << 20;

  bool Reclaim();
  template <typename T>
  const T* Copy(std::span<const T> items);

  std::pmr::monotonic_buffer_resource memory_;
  uint64_t steps_ = 0;
  uint64_t bytes_ = 0;          // Of this evaluation.
  uint64_t earlier_bytes_ = 0;  // Of those before it.
  uint64_t most_bytes_ = 0;     // Of any one.
};

}  // namespace winnow::expression
