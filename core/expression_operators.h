// Python's operators.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/expression_object.h"

namespace winnow::expression {

enum class Operator : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kFloorDivide,
  kModulo,
  kPower,
  kShiftLeft,
  kShiftRight,
  kBitAnd,
  kBitOr,
  kBitXor,
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kIn,
  kNotIn,
  kIndex,
};

std::string_view Symbol(Operator op);

// Apply, without its shortcut.
Object ApplySlowly(Operator op, Object a, Object b, Heap& heap);

// If an operand is an error, so is the result. What constraints mostly do is inline, because this
// is the innermost loop of listing a space.
[[gnu::always_inline]] inline Object Apply(Operator op, Object a, Object b, Heap& heap) {
  if (!a.is_integer() || !b.is_integer()) return ApplySlowly(op, a, b, heap);
  const int64_t x = a.integer;
  const int64_t y = b.integer;
  const bool small = (x | y) >> 32 == 0 && y != 0;  // A 32-bit division is much quicker.
  int64_t result = 0;
  switch (op) {
    case Operator::kAdd:
      return __builtin_add_overflow(x, y, &result) ? Object::Overflow() : Object::Integer(result);
    case Operator::kSubtract:
      return __builtin_sub_overflow(x, y, &result) ? Object::Overflow() : Object::Integer(result);
    case Operator::kMultiply:
      return __builtin_mul_overflow(x, y, &result) ? Object::Overflow() : Object::Integer(result);
    case Operator::kFloorDivide:
      if (!small) break;
      return Object::Integer(static_cast<uint32_t>(x) / static_cast<uint32_t>(y));
    case Operator::kModulo:
      if (!small) break;
      return Object::Integer(static_cast<uint32_t>(x) % static_cast<uint32_t>(y));
    case Operator::kEqual:
      return Object::Flag(x == y);
    case Operator::kNotEqual:
      return Object::Flag(x != y);
    case Operator::kLess:
      return Object::Flag(x < y);
    case Operator::kLessOrEqual:
      return Object::Flag(x <= y);
    case Operator::kGreater:
      return Object::Flag(x > y);
    case Operator::kGreaterOrEqual:
      return Object::Flag(x >= y);
    default:
      break;
  }
  return ApplySlowly(op, a, b, heap);
}

}  // namespace winnow::expression
