#include "core/expression_functions.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "core/expression_operators.h"

namespace winnow::expression {
namespace {

using enum Operator;

Object Needs(std::string_view wanted, Object got, Heap& heap) {
  return heap.Error(fmt::format("a function that needs {} was given {} {}", wanted,
                                got.kind == Object::kInteger ? "an" : "a", got.type_name()));
}

Object WholeNumber(double value) {
  if (value < -0x1p63 || value >= 0x1p63) return Object::Overflow();
  return Object::Integer(static_cast<int64_t>(value));
}

template <double (*kRound)(double)>
Object Rounded(Arguments args, Heap& heap) {
  if (!args[0].is_number()) return Needs("a number", args[0], heap);
  return args[0].is_integer() ? Object::Integer(args[0].integer)
                              : WholeNumber(kRound(args[0].real));
}

template <double (*kFunction)(double)>
Object OfReal(Arguments args, Heap& heap) {
  if (!args[0].is_number()) return Needs("a number", args[0], heap);
  return Object::Real(kFunction(args[0].number()));
}

template <double (*kFunction)(double)>
Object Logarithm(Arguments args, Heap& heap) {
  if (args[0].is_number() && args[0].number() <= 0) {
    return Object::Error("the logarithm of a number that is not positive");
  }
  const Object result = OfReal<kFunction>(args, heap);
  if (args.size() == 1) return result;
  return Apply(kDivide, result, Logarithm<kFunction>(args.subspan(1), heap), heap);
}

Object Int(Arguments args, Heap& heap) {
  if (args[0].kind != Object::kText) return Rounded<std::trunc>(args, heap);
  int64_t value = 0;
  if (!heap.Spend(args[0].size)) return Heap::TooMuchWork();
  if (absl::SimpleAtoi(std::string(args[0].text()), &value)) return Object::Integer(value);
  return heap.Error(fmt::format("'{:.40}' is not a 64-bit integer", args[0].text()));
}

Object Float(Arguments args, Heap& heap) {
  if (args[0].is_number()) return Object::Real(args[0].number());
  if (args[0].kind != Object::kText) return Needs("a number", args[0], heap);
  double value = 0;
  if (!heap.Spend(args[0].size)) return Heap::TooMuchWork();
  if (absl::SimpleAtod(std::string(args[0].text()), &value)) return Object::Real(value);
  return heap.Error(fmt::format("'{:.40}' is not a number", args[0].text()));
}

Object Str(Arguments args, Heap& heap) {
  if (!args[0].is_scalar()) return Needs("a single value", args[0], heap);
  return heap.Text(ToString(args[0].ToValue()));
}

Object Bool(Arguments args, Heap& /*heap*/) { return Object::Flag(args[0].truth()); }

Object Abs(Arguments args, Heap& heap) {
  if (!args[0].is_integer()) return OfReal<std::fabs>(args, heap);
  return Apply(kMultiply, args[0], Object::Integer(args[0].integer < 0 ? -1 : 1), heap);
}

Object Round(Arguments args, Heap& heap) {
  if (args.size() == 1) return Rounded<std::nearbyint>(args, heap);
  if (!args[0].is_number()) return Needs("a number", args[0], heap);
  if (!args[1].is_integer()) return Needs("an integer", args[1], heap);
  if (args[1].integer < 0) return Object::Error("round() takes no negative count of digits here");
  if (args[0].is_integer()) return Object::Integer(args[0].integer);
  // Printing rounds the exact binary value, as Python does; scaling by a power of ten would not.
  const int digits = std::min<int64_t>(args[1].integer, 400);
  const std::string text = fmt::format("{:.{}f}", args[0].real, digits);
  return Float(std::array{Object::Text(text)}, heap);
}

Object Pow(Arguments args, Heap& heap) { return Apply(kPower, args[0], args[1], heap); }

Object MathPow(Arguments args, Heap& heap) {
  if (!args[0].is_number()) return Needs("a number", args[0], heap);
  return Apply(kPower, Object::Real(args[0].number()), args[1], heap);
}

Object Divmod(Arguments args, Heap& heap) {
  const std::array both = {Apply(kFloorDivide, args[0], args[1], heap),
                           Apply(kModulo, args[0], args[1], heap)};
  return both[0].failed() ? both[0] : heap.Sequence(Object::kTuple, both);
}

Object Isqrt(Arguments args, Heap& heap) {
  if (!args[0].is_integer()) return Needs("an integer", args[0], heap);
  if (args[0].integer < 0) return Object::Error("the square root of a negative number");
  return Object::Integer(std::sqrt(static_cast<long double>(args[0].integer)));
}

template <bool kMultiple>
Object Common(Arguments args, Heap& heap) {
  Object result = Object::Integer(kMultiple ? 1 : 0);
  for (const Object& arg : args) {
    if (!arg.is_integer()) return Needs("an integer", arg, heap);
    const Object next = Abs({&arg, 1}, heap);
    if (next.failed()) return next;
    const int64_t divisor = std::gcd(result.integer, next.integer);
    result = kMultiple && divisor != 0
                 ? Apply(kMultiply, Object::Integer(result.integer / divisor), next, heap)
                 : Object::Integer(divisor);
    if (result.failed()) break;
  }
  return result;
}

Object Range(Arguments args, Heap& heap) {
  for (const Object& arg : args) {
    if (!arg.is_integer()) return Needs("an integer", arg, heap);
  }
  const int64_t start = args.size() > 1 ? args[0].integer : 0;
  const __int128 stop = args[args.size() > 1 ? 1 : 0].integer;
  const int64_t step = args.size() > 2 ? args[2].integer : 1;
  if (step == 0) return Object::Error("the step of a range is zero");
  const __int128 count = std::max<__int128>((stop - start + step - (step > 0 ? 1 : -1)) / step, 0);
  if (count > std::numeric_limits<int64_t>::max()) return Object::Overflow();
  return heap.Range({start, step, static_cast<uint64_t>(count)});
}

Object Len(Arguments args, Heap& heap) {
  if (args[0].is_sequence()) return Object::Integer(args[0].length());
  if (args[0].kind != Object::kText) return Needs("a list", args[0], heap);
  if (!heap.Spend(args[0].size)) return Heap::TooMuchWork();
  const auto begins_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  return Object::Integer(std::ranges::count_if(args[0].text(), begins_character));
}

// Combines `result` with each item in turn, until that gives an error.
template <typename Combine>
Object Fold(Object sequence, Object result, Heap& heap, Combine combine) {
  if (!sequence.is_sequence()) return Needs("a list", sequence, heap);
  if (!heap.Spend(sequence.length())) return Heap::TooMuchWork();
  for (uint64_t i = 0; i < sequence.length() && !result.failed(); ++i) {
    result = combine(result, sequence[i]);
  }
  return result;
}

template <Operator kOperator>
Object Total(Arguments args, Heap& heap) {
  const Object start = args.size() > 1 ? args[1] : Object::Integer(kOperator == kAdd ? 0 : 1);
  if (start.kind == Object::kText) return Needs("a number", start, heap);
  return Fold(args[0], start, heap,
              [&](Object a, Object b) { return Apply(kOperator, a, b, heap); });
}

template <bool kAll>
Object AnyOrAll(Arguments args, Heap& heap) {
  return Fold(args[0], Object::Flag(kAll), heap, [](Object result, Object item) {
    return item.truth() == kAll ? result : Object::Flag(!kAll);
  });
}

template <Operator kBetter>
Object Extreme(Arguments args, Heap& heap) {
  if (args.size() == 2 && args[0].kind == Object::kInteger && args[1].kind == Object::kInteger) {
    const auto [low, high] = std::minmax(args[0].integer, args[1].integer);
    return Object::Integer(kBetter == kLess ? low : high);
  }
  const Object listed = {
      Object::kTuple, static_cast<uint32_t>(args.size()), {.items = args.data()}};
  const Object all = args.size() == 1 ? args[0] : listed;
  if (!all.is_sequence()) return Needs("a list", all, heap);
  if (all.length() == 0) return Object::Error("min() or max() of nothing");
  return Fold(all, all[0], heap, [&, first = true](Object best, Object item) mutable {
    if (std::exchange(first, false)) return best;
    const Object better = Apply(kBetter, item, best, heap);
    return better.failed() ? better : better.truth() ? item : best;
  });
}

enum class Order { kSame, kReversed, kSorted };

template <Object::Kind kKind, Order kOrder>
Object Collect(Arguments args, Heap& heap) {
  if (!args[0].is_sequence()) return Needs("a list", args[0], heap);
  if (args[0].length() > Heap::kMaxItems) return Heap::TooLong();
  std::vector<Object> items(args[0].length());
  for (size_t i = 0; i < items.size(); ++i) items[i] = args[0][i];
  if (kOrder == Order::kReversed) std::ranges::reverse(items);
  if (kOrder == Order::kSorted) {
    // Sorting is only defined under a total order.
    const auto is_text = [](Object item) { return item.kind == Object::kText; };
    if (!std::ranges::all_of(items, &Object::is_number) && !std::ranges::all_of(items, is_text)) {
      return Object::Error("sorted() takes only numbers or only text here");
    }
    for (const Object& item : items) {
      if (!heap.Spend(20 * (uint64_t{item.size} + 1))) return Heap::TooMuchWork();
    }
    std::ranges::stable_sort(items, [&](Object a, Object b) {
      return is_text(a) ? a.text() < b.text() : Apply(kLess, a, b, heap).truth();
    });
  }
  return heap.Sequence(kKind, items);
}

constexpr size_t kMany = std::numeric_limits<size_t>::max();

constexpr Function kFunctions[] = {
    {"abs", 1, 1, Abs},
    {"all", 1, 1, AnyOrAll<true>},
    {"any", 1, 1, AnyOrAll<false>},
    {"bool", 1, 1, Bool},
    {"divmod", 2, 2, Divmod},
    {"float", 1, 1, Float},
    {"int", 1, 1, Int},
    {"len", 1, 1, Len},
    {"list", 1, 1, Collect<Object::kList, Order::kSame>},
    {"max", 1, kMany, Extreme<kGreater>},
    {"min", 1, kMany, Extreme<kLess>},
    {"pow", 2, 2, Pow},
    {"range", 1, 3, Range},
    {"reversed", 1, 1, Collect<Object::kList, Order::kReversed>},
    {"round", 1, 2, Round},
    {"sorted", 1, 1, Collect<Object::kList, Order::kSorted>},
    {"str", 1, 1, Str},
    {"sum", 1, 2, Total<kAdd>},
    {"tuple", 1, 1, Collect<Object::kTuple, Order::kSame>},
    {"math.ceil", 1, 1, Rounded<std::ceil>},
    {"math.cos", 1, 1, OfReal<std::cos>},
    {"math.exp", 1, 1, OfReal<std::exp>},
    {"math.fabs", 1, 1, OfReal<std::fabs>},
    {"math.floor", 1, 1, Rounded<std::floor>},
    {"math.gcd", 0, kMany, Common<false>},
    {"math.isqrt", 1, 1, Isqrt},
    {"math.lcm", 0, kMany, Common<true>},
    {"math.log", 1, 2, Logarithm<std::log>},
    {"math.log10", 1, 1, Logarithm<std::log10>},
    {"math.log2", 1, 1, Logarithm<std::log2>},
    {"math.pow", 2, 2, MathPow},
    {"math.prod", 1, 1, Total<kMultiply>},
    {"math.sin", 1, 1, OfReal<std::sin>},
    {"math.sqrt", 1, 1, OfReal<std::sqrt>},
    {"math.tan", 1, 1, OfReal<std::tan>},
    {"math.trunc", 1, 1, Rounded<std::trunc>},
};

}  // namespace

std::span<const Function> Functions() { return kFunctions; }

}  // namespace winnow::expression
