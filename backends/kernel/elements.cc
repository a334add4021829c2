#include "backends/kernel/elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <mutex>
#include <numbers>
#include <optional>
#include <thread>
#include <vector>

#include "backends/kernel/small_float.h"
#include "core/split_mix.h"
#include "os/parallel.h"

namespace winnow {
namespace {

// Calls `visit` with a value of the C++ type.
template <typename Visit>
auto WithType(pb::Kernel::Type type, Visit visit) {
  switch (type) {
    case pb::Kernel::FLOAT64:
      return visit(double{});
    case pb::Kernel::FLOAT16:
      return visit(Float16{});
    case pb::Kernel::BFLOAT16:
      return visit(Bfloat16{});
    case pb::Kernel::FLOAT8_E4M3:
      return visit(Float8E4M3{});
    case pb::Kernel::FLOAT8_E5M2:
      return visit(Float8E5M2{});
    case pb::Kernel::FLOAT8_E4M3FNUZ:
      return visit(Float8E4M3Fnuz{});
    case pb::Kernel::FLOAT8_E5M2FNUZ:
      return visit(Float8E5M2Fnuz{});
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
    const auto held = static_cast<double>(element);
    const bool fits = std::isfinite(held) || held == number || std::isnan(number);
    return fits ? std::optional(element) : std::nullopt;
  }
}

template <typename T>
T Nearest(double number) {
  return static_cast<T>(std::is_integral_v<T> ? std::rint(number) : number);
}

constexpr size_t kPartElements = 1 << 18;
constexpr size_t kPartBytes = 2 << 20;

// Calls `each` with the start and the end of every part of `count`.
void InParts(size_t count, size_t part_size, const std::function<void(size_t, size_t)>& each) {
  static const size_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  ForEachInParallel((count + part_size - 1) / part_size, threads, [&](size_t part) {
    each(part * part_size, std::min(count, (part + 1) * part_size));
    return OkStatus();
  }).IgnoreError();
}

// As the generator of `seed` is after so many draws.
SplitMix After(uint64_t draws, uint64_t seed) {
  return SplitMix(seed + draws * 0x9e3779b97f4a7c15);
}

// Every value of a small float, by its bits, which is quicker than converting each element.
template <typename T, typename Bits>
const float* AllValues() {
  static const std::vector<float> values = [] {
    std::vector<float> all(size_t{1} << (8 * sizeof(Bits)));
    for (size_t bits = 0; bits < all.size(); ++bits) {
      all[bits] =
          static_cast<float>(static_cast<double>(std::bit_cast<T>(static_cast<Bits>(bits))));
    }
    return all;
  }();
  return values.data();
}

// Gives a function from an element's index to a number.
template <typename T>
auto NumbersIn(std::string_view elements) {
  if constexpr (std::is_arithmetic_v<T>) {
    return [=](size_t at) { return ElementAt<T>(elements, at); };
  } else {
    using Bits = std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>;
    return [=, values = AllValues<T, Bits>()](size_t at) {
      return values[ElementAt<Bits>(elements, at)];
    };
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

void FillWith(std::string_view element, std::span<char> out) {
  InParts(out.size(), kPartBytes, [=](size_t start, size_t end) {
    const std::span<char> part = out.subspan(start, end - start);
    for (size_t done = element.copy(part.data(), part.size()); done < part.size(); done *= 2) {
      std::memcpy(&part[done], part.data(), std::min(done, part.size() - done));
    }
  });
}

void CopyBytes(std::string_view from, char* to) {
  InParts(from.size(), kPartBytes,
          [=](size_t start, size_t end) { from.copy(to + start, end - start, start); });
}

void FillRandom(pb::Kernel::Type type, uint64_t seed, double low, double high,
                std::span<char> out) {
  WithType(type, [=]<typename T>(T) {
    const double step = (high - low) * 0x1p-53;
    const double last = std::max(low, std::nextafter(high, low));
    InParts(out.size() / sizeof(T), kPartElements, [=](size_t start, size_t end) {
      SplitMix random = After(start, seed);
      for (size_t at = start * sizeof(T); at < end * sizeof(T); at += sizeof(T)) {
        const double number =
            std::min(low + step * static_cast<int64_t>(random.Next() >> 11), last);
        const auto element = static_cast<T>(std::is_integral_v<T> ? std::floor(number) : number);
        std::memcpy(&out[at], &element, sizeof(T));
      }
    });
  });
}

void FillNormal(pb::Kernel::Type type, uint64_t seed, double deviation, std::span<char> out) {
  WithType(type, [=]<typename T>(T) {
    SplitMix random(seed);
    const auto uniform = [&] { return 0x1p-53 * static_cast<double>((random.Next() >> 11) + 1); };
    // A logarithm and a cosine for each element would take longer than tuning a large matrix does.
    // Each value comes with its negative, or a long sum would drift.
    std::vector<T> pool(1 << 16);
    for (size_t i = 0; i < pool.size(); i += 2) {
      const double radius = std::min(std::sqrt(-2 * std::log(uniform())), kMostDeviations);
      const double number = deviation * radius * std::cos(2 * std::numbers::pi * uniform());
      pool[i] = Nearest<T>(number);
      pool[i + 1] = Nearest<T>(-number);
    }
    InParts(out.size() / sizeof(T), kPartElements, [&](size_t start, size_t end) {
      SplitMix picks = After(pool.size() + start / 4, seed);
      uint64_t bits = 0;
      for (size_t i = start; i < end; ++i, bits >>= 16) {
        if (i % 4 == 0) bits = picks.Next();
        std::memcpy(&out[i * sizeof(T)], &pool[bits & 0xffff], sizeof(T));
      }
    });
  });
}

void FillSine(pb::Kernel::Type type, double amplitude, std::span<char> out) {
  // By the sum of two angles, so that few sines are computed.
  constexpr size_t kRun = 1024;
  std::vector<std::pair<double, double>> steps;
  steps.reserve(kRun);
  for (size_t i = 0; i < kRun; ++i) {
    steps.emplace_back(amplitude * std::sin(i), amplitude * std::cos(i));
  }
  WithType(type, [&]<typename T>(T) {
    InParts(out.size() / sizeof(T), kPartElements, [&](size_t start, size_t end) {
      for (; start < end; start += kRun) {
        const double sine = std::sin(start);
        const double cosine = std::cos(start);
        for (size_t i = 0; i < std::min(kRun, end - start); ++i) {
          const T element = Nearest<T>(sine * steps[i].second + cosine * steps[i].first);
          std::memcpy(&out[(start + i) * sizeof(T)], &element, sizeof(T));
        }
      }
    });
  });
}

std::optional<size_t> FirstDifference(std::string_view one, std::string_view other) {
  std::mutex mutex;
  std::optional<size_t> first;
  InParts(one.size(), kPartBytes, [&](size_t start, size_t end) {
    const std::string_view part = one.substr(start, end - start);
    if (other.substr(start).starts_with(part)) return;
    const size_t at = std::ranges::mismatch(part, other.substr(start)).in1 - one.begin();
    const std::lock_guard lock(mutex);
    first = std::min(at, first.value_or(at));
  });
  return first;
}

Mismatches Compare(pb::Kernel::Type type, std::string_view got, std::string_view expected,
                   const pb::Kernel::Tolerance& tolerance) {
  const double absolute = tolerance.absolute();
  const double relative = tolerance.relative();
  return WithType(type, [=]<typename T>(T) {
    std::mutex mutex;
    Mismatches found;
    InParts(got.size() / sizeof(T), kPartElements, [&](size_t start, size_t end) {
      const auto got_at = NumbersIn<T>(got);
      const auto expected_at = NumbersIn<T>(expected);
      Mismatches part;
      for (size_t i = start; i < end; ++i) {
        if (Matches(got_at(i), expected_at(i), absolute, relative)) continue;
        if (part.count++ == 0) part.first = i;
      }
      const std::lock_guard lock(mutex);
      if (part.count > 0 && (found.count == 0 || part.first < found.first))
        found.first = part.first;
      found.count += part.count;
    });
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
