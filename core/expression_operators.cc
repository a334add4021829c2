#include "core/expression_operators.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <compare>
#include <limits>
#include <string>
#include <vector>

namespace winnow::expression {
namespace {

using enum Operator;

Object DivisionByZero() { return Object::Error("division by zero"); }

Object Mismatch(Operator op, Object a, Object b, Heap& heap) {
  return heap.Error(fmt::format("'{}' does not work between {} and {}", Symbol(op), a.type_name(),
                                b.type_name()));
}

Object Narrow(__int128 value) {
  const auto narrow = static_cast<int64_t>(value);
  return narrow == value ? Object::Integer(narrow) : Object::Overflow();
}

// Rounds once. Converting to double first would round twice above 2**53.
double Quotient(int64_t x, int64_t y) {
  const uint64_t top = x < 0 ? -static_cast<uint64_t>(x) : x;
  const uint64_t bottom = y < 0 ? -static_cast<uint64_t>(y) : y;
  if (top == 0 || (top | bottom) >> 53 == 0) return static_cast<double>(x) / static_cast<double>(y);
  const int shift = 64 + std::countl_zero(top);
  const auto scaled = static_cast<unsigned __int128>(top) << shift;
  const auto sticky = scaled / bottom | (scaled % bottom != 0 ? 1 : 0);
  const double magnitude = std::ldexp(static_cast<double>(sticky), -shift);
  return (x < 0) != (y < 0) ? -magnitude : magnitude;
}

Object RealArithmetic(Operator op, double x, double y) {
  if (op == kAdd) return Object::Real(x + y);
  if (op == kSubtract) return Object::Real(x - y);
  if (op == kMultiply) return Object::Real(x * y);
  if (op == kPower) return x == 0 && y < 0 ? DivisionByZero() : Object::Real(std::pow(x, y));
  if (y == 0) return DivisionByZero();
  if (op == kDivide) return Object::Real(x / y);

  const double truncated = std::fmod(x, y);
  const bool wraps = truncated != 0 && (truncated < 0) != (y < 0);
  if (op == kModulo) return Object::Real(std::copysign(wraps ? truncated + y : truncated, y));
  // Whole but for rounding error, unlike floor(x / y), which makes 1 // 0.1 ten and not nine.
  const double quotient = (x - truncated) / y - (wraps ? 1 : 0);
  const double below = std::floor(quotient);
  return Object::Real(std::copysign(quotient - below > 0.5 ? below + 1 : below, x / y));
}

Object IntegerPower(int64_t base, int64_t exponent) {
  if (exponent < 0) return RealArithmetic(kPower, base, exponent);
  if (base == -1) return Object::Integer(exponent % 2 == 0 ? 1 : -1);
  int64_t power = 1;
  for (int64_t i = std::min<int64_t>(exponent, 64); i > 0; --i) {
    if (__builtin_mul_overflow(power, base, &power)) return Object::Overflow();
  }
  return Object::Integer(power);
}

// What Apply leaves of it.
Object IntegerArithmetic(Operator op, Object a, Object b) {
  const int64_t x = a.integer;
  const int64_t y = b.integer;
  if (op == kPower) return IntegerPower(x, y);
  if (op == kShiftLeft || op == kShiftRight) {
    if (y < 0) return Object::Error("a shift by a negative count");
    if (op == kShiftRight) return Object::Integer(x >> std::min<int64_t>(y, 63));
    return Narrow(static_cast<__int128>(x) << std::min<int64_t>(y, 64));
  }
  if (op >= kBitAnd) {
    const int64_t bits = op == kBitAnd ? x & y : op == kBitOr ? x | y : x ^ y;
    const bool flags = a.kind == Object::kFlag && b.kind == Object::kFlag;
    return flags ? Object::Flag(bits != 0) : Object::Integer(bits);
  }
  if (y == 0) return DivisionByZero();
  if (op == kDivide) return Object::Real(Quotient(x, y));
  if (y == -1) return op == kModulo ? Object::Integer(0) : Narrow(-static_cast<__int128>(x));
  const bool wraps = x % y != 0 && (x < 0) != (y < 0);
  return Object::Integer(op == kModulo ? x % y + (wraps ? y : 0) : x / y - (wraps ? 1 : 0));
}

Object Concatenate(Object a, Object b, Heap& heap) {
  if (a.kind == Object::kText) return heap.Text(std::string(a.text()).append(b.text()));
  std::vector<Object> items(a.items, a.items + a.size);
  items.insert(items.end(), b.items, b.items + b.size);
  return heap.Sequence(a.kind, items);
}

Object Repeat(Object a, int64_t times, Heap& heap) {
  if (a.size == 0) return a;
  if (times > static_cast<int64_t>(Heap::kMaxItems / a.size)) return Heap::TooLong();
  std::string text;
  std::vector<Object> items;
  for (int64_t i = 0; i < times; ++i) {
    if (a.kind == Object::kText) {
      text += a.text();
    } else {
      items.insert(items.end(), a.items, a.items + a.size);
    }
  }
  return a.kind == Object::kText ? heap.Text(text) : heap.Sequence(a.kind, items);
}

Object Holds(Operator op, std::partial_ordering order) {
  if (op == kEqual || op == kNotEqual) return Object::Flag((order == 0) == (op == kEqual));
  if (order == 0) return Object::Flag(op == kLessOrEqual || op == kGreaterOrEqual);
  return Object::Flag((order < 0) == (op == kLess || op == kLessOrEqual));
}

Object Compare(Operator op, Object a, Object b, Heap& heap) {
  if (a.is_number() && b.is_number()) {
    static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold every integer");
    const auto exact = [](Object number) -> long double {
      return number.is_integer() ? static_cast<long double>(number.integer) : number.real;
    };
    return Holds(op, exact(a) <=> exact(b));
  }
  const bool equality = op == kEqual || op == kNotEqual;
  if (a.kind != b.kind) return equality ? Object::Flag(op == kNotEqual) : Mismatch(op, a, b, heap);
  if (a.kind == Object::kText) {
    if (!heap.Spend(std::min(a.size, b.size))) return Heap::TooMuchWork();
    return Holds(op, a.text() <=> b.text());
  }
  if (a.kind == Object::kRange && !equality) return Mismatch(op, a, b, heap);
  for (uint64_t i = 0; i < std::min(a.length(), b.length()); ++i) {
    if (!heap.Spend(1)) return Heap::TooMuchWork();
    const Object same = Apply(kEqual, a[i], b[i], heap);
    if (same.failed()) return same;
    if (!same.truth())
      return equality ? Object::Flag(op == kNotEqual) : Apply(op, a[i], b[i], heap);
  }
  return Holds(op, a.length() <=> b.length());
}

Object Contains(Object whole, Object part, Heap& heap) {
  if (whole.kind == Object::kText && part.kind == Object::kText) {
    if (!heap.Spend(uint64_t{whole.size} * part.size)) return Heap::TooMuchWork();
    return Object::Flag(whole.text().find(part.text()) != std::string_view::npos);
  }
  if (!whole.is_sequence()) return Mismatch(kIn, part, whole, heap);
  if (whole.kind == Object::kRange && part.is_integer()) {
    return Object::Flag(whole.range->Find(part.integer).has_value());
  }
  if (!heap.Spend(whole.length())) return Heap::TooMuchWork();
  for (uint64_t i = 0; i < whole.length(); ++i) {
    const Object same = Apply(kEqual, part, whole[i], heap);
    if (same.failed() || same.truth()) return same;
  }
  return Object::Flag(false);
}

Object ItemAt(Object whole, int64_t index) {
  const uint64_t position = index < 0 ? whole.length() + index : index;
  if (position >= whole.length()) return Object::Error("an index is out of range");
  return whole[position];
}

}  // namespace

std::string_view Symbol(Operator op) {
  constexpr std::array kSymbols = {"+", "-",  "*",  "/", "//", "%", "**", "<<", ">>",     "&", "|",
                                   "^", "==", "!=", "<", "<=", ">", ">=", "in", "not in", "[]"};
  static_assert(kSymbols.size() == static_cast<size_t>(kIndex) + 1);
  return kSymbols[static_cast<size_t>(op)];
}

Object ApplySlowly(Operator op, Object a, Object b, Heap& heap) {
  if (a.failed()) return a;
  if (b.failed()) return b;
  if (op == kIndex) {
    return a.is_sequence() && b.is_integer() ? ItemAt(a, b.integer) : Mismatch(op, a, b, heap);
  }
  if (op == kIn || op == kNotIn) {
    const Object found = Contains(b, a, heap);
    return found.failed() ? found : Object::Flag(found.truth() == (op == kIn));
  }
  if (op >= kEqual) return Compare(op, a, b, heap);
  if (a.is_integer() && b.is_integer()) return IntegerArithmetic(op, a, b);
  if (a.is_number() && b.is_number() && op <= kPower) {
    return RealArithmetic(op, a.number(), b.number());
  }
  const auto joins = [](Object x) { return !x.is_number() && x.kind != Object::kRange; };
  if (op == kAdd && joins(a) && a.kind == b.kind) return Concatenate(a, b, heap);
  if (op == kMultiply && joins(a) && b.is_integer()) return Repeat(a, b.integer, heap);
  if (op == kMultiply && joins(b) && a.is_integer()) return Repeat(b, a.integer, heap);
  return Mismatch(op, a, b, heap);
}

}  // namespace winnow::expression
