// Making and comparing the elements of buffers, as raw bytes. The device waits meanwhile, so large
// buffers are worked on by several threads.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "backends/kernel/kernel.pb.h"
#include "core/status.h"
#include "core/value.h"

namespace winnow {

// One element. Text, and a number that the type cannot hold, are bad input.
StatusOr<std::string> EncodeElement(pb::Kernel::Type type, const Value& value);

// Repeats `element`, whose size is a power of two.
void FillWith(std::string_view element, std::span<char> out);

void CopyBytes(std::string_view from, char* to);

// As pb::Kernel::Fill::Random says. For integers, the range must be one that the type holds.
void FillRandom(pb::Kernel::Type type, uint64_t seed, double low, double high, std::span<char> out);

// No normal value lies further from 0.
inline constexpr double kMostDeviations = 5;

// As pb::Kernel::Fill says. The type must hold the largest value, with either sign.
void FillNormal(pb::Kernel::Type type, uint64_t seed, double deviation, std::span<char> out);
void FillSine(pb::Kernel::Type type, double amplitude, std::span<char> out);

// In bytes. The two are equally long.
std::optional<size_t> FirstDifference(std::string_view one, std::string_view other);

struct Mismatches {
  uint64_t count = 0;
  uint64_t first = 0;  // In elements.
};

// The two are equally long. An infinity matches only itself, and NaN nothing.
Mismatches Compare(pb::Kernel::Type type, std::string_view got, std::string_view expected,
                   const pb::Kernel::Tolerance& tolerance);

std::string FormatElement(pb::Kernel::Type type, std::string_view elements, uint64_t index);

}  // namespace winnow
