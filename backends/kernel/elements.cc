#include "backends/kernel/elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "core/split_mix.h"

namespace winnow {
namespace {

// A 16-bit float, converted to the nearest with ties to even.
template <int kFractionBits>
struct SmallFloat {
  static constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
  static constexpr uint16_t kInfinity = 0x7fff >> kFractionBits << kFractionBits;
  static constexpr int kDropped = 52 - kFractionBits;
  // Multiplying by it lines a double's exponent up with ours, subnormals included.
  static constexpr double kRebias = std::bit_cast<double>(uint64_t{kBias} << 52);

  SmallFloat() = default;
  explicit SmallFloat(double value) {
    const auto wide = std::bit_cast<uint64_t>(std::abs(value) * kRebias);
    const uint64_t half = (uint64_t{1} << (kDropped - 1)) - 1 + (wide >> kDropped & 1);
    bits = std::isnan(value) ? 0x7fff : std::min<uint64_t>((wide + half) >> kDropped, kInfinity);
    if (std::signbit(value)) bits |= 0x8000;
  }
  explicit operator double() const {
    const uint64_t magnitude = bits & 0x7fff;
    if (magnitude > kInfinity) return std::numeric_limits<double>::quiet_NaN();
    const double value = magnitude == kInfinity
                             ? std::numeric_limits<double>::infinity()
                             : std::bit_cast<double>(magnitude << kDropped) * (1 / kRebias);
    return (bits & 0x8000) != 0 ? -value : value;
  }

  uint16_t bits;
};

// Calls `visit` with a value of the C++ type.
template <typename Visit>
auto WithType(pb::Kernel::Type type, Visit visit) {
  switch (type) {
    case pb::Kernel::FLOAT64:
      return visit(double{});
    case pb::Kernel::FLOAT16:
      return visit(SmallFloat<10>{});
    case pb::Kernel::BFLOAT16:
      return visit(SmallFloat<7>{});
    case pb::Kernel::INT8:
      return visit(int8_t{});
    case pb::Kernel::INT16:
      return visit(int16_t{});
    case pb::Kernel::INT32:
      return visit(int32_t{});
    case pb::Kernel::INT64:
      return visit(int64_t{});
    case pb::Kernel::UINT8:
      return visit(uint8_t{});
    case pb::Kernel::UINT16:
      return visit(uint16_t{});
    case pb::Kernel::UINT32:
      return visit(uint32_t{});
    case pb::Kernel::UINT64:
      return visit(uint64_t{});
    default:
      return visit(float{});
  }
}

template <typename T>
T ElementAt(std::string_view elements, uint64_t index) {
  T element;
  std::memcpy(&element, elements.data() + index * sizeof(T), sizeof(T));
  return element;
}

// Nothing if the type cannot hold it. A long double holds every 64-bit integer.
template <typename T>
std::optional<T> Convert(long double number) {
  if constexpr (std::is_integral_v<T>) {
    const bool fits = number == std::floor(number) && number >= std::numeric_limits<T>::min() &&
                      number <= std::numeric_limits<T>::max();
    return fits ? std::optional(static_cast<T>(number)) : std::nullopt;
  } else {
    const T element(static_cast<double>(number));
    const bool fits = !std::isinf(static_cast<double>(element)) || std::isinf(number);
    return fits ? std::optional(element) : std::nullopt;
  }
}

template <typename T>
bool Matches(T got, T expected, double absolute, double relative) {
  const auto wanted = static_cast<double>(expected);
  const double allowed = absolute + relative * std::abs(wanted);
  if constexpr (std::is_integral_v<T>) {
    const uint64_t distance = static_cast<uint64_t>(std::max(got, expected)) -
                              static_cast<uint64_t>(std::min(got, expected));
    return static_cast<double>(distance) <= allowed;
  } else {
    const auto value = static_cast<double>(got);
    const double distance = std::abs(value - wanted);
    return std::isfinite(distance) ? distance <= allowed : value == wanted;
  }
}

}  // namespace

StatusOr<std::string> EncodeElement(pb::Kernel::Type type, const Value& value) {
  return std::visit(
      [&]<typename Given>(const Given& given) -> StatusOr<std::string> {
        if constexpr (std::is_same_v<Given, std::string>) {
          return BadInput("'{}' is text, where a number is needed", given);
        } else {
          return WithType(type, [&]<typename T>(T) -> StatusOr<std::string> {
            const std::optional<T> element = Convert<T>(given);
            if (element) return std::string(reinterpret_cast<const char*>(&*element), sizeof(T));
            return BadInput("{} cannot hold {}; change the type or the value",
                            pb::Kernel::Type_Name(type), ToString(value));
          });
        }
      },
      value);
}

void FillRandom(pb::Kernel::Type type, uint64_t seed, double low, double high,
                std::span<char> out) {
  WithType(type, [=]<typename T>(T) {
    SplitMix random(seed);
    const double step = (high - low) * 0x1p-53;
    const double last = std::max(low, std::nextafter(high, low));
    for (size_t at = 0; at < out.size(); at += sizeof(T)) {
      const double number = std::min(low + step * static_cast<int64_t>(random.Next() >> 11), last);
      const auto element = static_cast<T>(std::is_integral_v<T> ? std::floor(number) : number);
      std::memcpy(&out[at], &element, sizeof(T));
    }
  });
}

Mismatches Compare(pb::Kernel::Type type, std::string_view got, std::string_view expected,
                   const pb::Kernel::Tolerance& tolerance) {
  const double absolute = tolerance.absolute();
  const double relative = tolerance.relative();
  return WithType(type, [=]<typename T>(T) {
    Mismatches found;
    for (uint64_t i = 0; i < got.size() / sizeof(T); ++i) {
      if (Matches(ElementAt<T>(got, i), ElementAt<T>(expected, i), absolute, relative)) continue;
      if (found.count++ == 0) found.first = i;
    }
    return found;
  });
}

std::string FormatElement(pb::Kernel::Type type, std::string_view elements, uint64_t index) {
  return WithType(type, [=]<typename T>(T) -> std::string {
    const T element = ElementAt<T>(elements, index);
    if (std::isnan(static_cast<double>(element))) return "NaN";
    if constexpr (std::is_arithmetic_v<T>) {
      return fmt::format("{}", +element);
    } else {
      return fmt::format("{:.5}", static_cast<double>(element));
    }
  });
}

}  // namespace winnow
