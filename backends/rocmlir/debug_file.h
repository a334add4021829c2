// A .debug file: tab-separated, with a row for each config of each problem.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "backends/rocmlir/results.h"

namespace winnow::rocmlir {

// The TFlops of a config that failed verification. To pandas it is an empty cell.
inline constexpr std::string_view kWrongTFlops = "-NaN";

// The columns at the end, which a file may lack.
struct DebugExtras {
  bool samples = false;
  // A convolution's group count. rocMLIR's own files never have it, and their readers ignore it.
  bool groups = false;
};

// Whether two of the problems, by their names, would have the same cells but for that count.
bool DifferOnlyInGroups(std::span<const std::string> names);

// The first line, with its line end.
std::string DebugHeader(const Problem& problem, const Dialect& dialect, DebugExtras extras);
// A row for each config that has an outcome. One that failed is written as not applicable.
Status WriteDebugRows(const Results& results, const pb::Contest& contest, DebugExtras extras,
                      const Sink& sink);

}  // namespace winnow::rocmlir
