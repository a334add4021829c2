#include "backends/rocmlir/perf/profile.h"

#include <absl/strings/numbers.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/sheet.h"

namespace winnow::rocmlir {
namespace {

// The numbers under `heading`, in the rows whose cell under `name` is `wanted`.
std::vector<double> Numbers(std::string_view text, const std::string& name,
                            const std::string& heading, bool (*wanted)(std::string_view)) {
  const auto is_header = [&](std::vector<std::string>& row) {
    return std::ranges::count(row, name) > 0 && std::ranges::count(row, heading) > 0;
  };
  Sheet sheet;
  std::vector<double> numbers;
  if (!ReadCells(text, is_header, sheet).ok()) return numbers;
  const auto place = [&](const std::string& column) -> size_t {
    return std::ranges::find(sheet.columns, column, &Sheet::Column::name) - sheet.columns.begin();
  };
  const size_t names = place(name);
  const size_t values = place(heading);
  for (size_t row = 0; row < sheet.lines.size(); ++row) {
    if (!wanted(sheet.at(row, names).spelling)) continue;
    if (!absl::SimpleAtod(sheet.at(row, values).spelling, &numbers.emplace_back())) return {};
  }
  return numbers;
}

std::optional<double> IfTime(double ns) {
  return ns > 0 && std::isfinite(ns) ? std::optional(ns) : std::nullopt;
}

}  // namespace

std::optional<double> KernelTimeNs(std::string_view stats) {
  // The runtime copies and fills buffers with kernels of its own.
  const auto is_ours = [](std::string_view name) { return !name.starts_with("__amd_rocclr_"); };
  const std::vector<double> times = Numbers(stats, "Name", "AverageNs", is_ours);
  return IfTime(std::reduce(times.begin(), times.end()));
}

std::optional<double> BankConflicts(std::string_view counters) {
  const auto is_it = [](std::string_view name) { return name == kBankConflicts; };
  const std::vector<double> values = Numbers(counters, "Counter_Name", "Counter_Value", is_it);
  if (values.empty()) return std::nullopt;
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

void LibraryOutput::Read(std::string_view line) {
  static const RE2 kTime(R"((?:Elapsed|kernel time): *(\S+))", RE2::Latin1);
  static const RE2 kAlgorithm(R"(Best algorithm index: *(\d{1,10}))", RE2::Latin1);
  const re2::StringPiece text(line.data(), line.size());
  RE2::PartialMatch(text, kAlgorithm, &algorithm);
  std::string figure;
  if (timed || !RE2::PartialMatch(text, kTime, &figure)) return;
  timed = true;
  if (double ms = 0; absl::SimpleAtod(figure, &ms)) time_ns = IfTime(ms * 1e6);
}

}  // namespace winnow::rocmlir
