#include "backends/job_cases.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>
#include <absl/types/span.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "backends/parameters.h"
#include "backends/sheet.h"
#include "core/suggestion.h"
#include "proto/convert.h"

namespace winnow {
namespace {

constexpr uint64_t kMaxCells = 100'000'000;

// How a column sets a parameter.
struct Source {
  size_t parameter = 0;
  std::vector<uint32_t> positions;  // Among the parameter's values, for each of the column's cells.
};

StatusOr<Source> Match(const Sheet::Column& column, const Sheet& sheet, const pb::Job& job) {
  std::vector<std::string> names;
  for (const pb::Parameter& parameter : job.space().parameters()) names.push_back(parameter.name());
  const auto alike = [&](const auto& name) { return absl::EqualsIgnoreCase(name, column.name); };
  auto name = std::ranges::find(names, column.name);
  if (name == names.end() && std::ranges::count_if(names, alike) == 1) {
    name = std::ranges::find_if(names, alike);
  }
  if (name == names.end()) {
    return BadInput("{}: the column '{}' is not among the job's [parameters]; {}",
                    sheet.path.string(), column.name, Suggestion(column.name, names));
  }

  Source source{static_cast<size_t>(name - names.begin())};
  const Series values = FromProto(job.space().parameters(source.parameter)).values;
  for (const Sheet::Cell& cell : column.cells) {
    std::optional<uint64_t> position = values.Find(cell.value);
    if (!position) position = values.Find(cell.spelling);
    if (!position) {
      return BadInput("{}: '{:.60}' is not a value of '{}'; correct it, or add it in [parameters]",
                      sheet.Place(cell.line), cell.spelling, *name);
    }
    source.positions.push_back(*position);
  }
  return source;
}

// Read as numbers, versions such as 1.1 and 1.10 would become one case.
Status DeclareParameter(const Sheet::Column& column, const Sheet& sheet, pb::Job& job) {
  std::vector<Value> values;
  values.reserve(column.cells.size());
  for (const Sheet::Cell& cell : column.cells) values.push_back(cell.value);
  const Series series(std::move(values));
  for (const Sheet::Cell& cell : column.cells) {
    const Sheet::Cell& first = column.cells[*series.Find(cell.value)];
    if (&first == &cell || !std::holds_alternative<double>(cell.value)) continue;
    return BadInput(
        "{}: {} is the same number as {} on line {}; spell them alike, or if they are text, list "
        "them in [parameters]",
        sheet.Place(cell.line), cell.spelling, first.spelling, first.line);
  }
  return At(sheet.path.string(), AddParameter(column.name, series, job));
}

}  // namespace

Status ReadCases(const Path& path, pb::Job& job) {
  ASSIGN_OR_RETURN(Sheet sheet, ReadSheet(path));
  if (job.space().parameters().empty()) {
    for (const Sheet::Column& column : sheet.columns) {
      RETURN_IF_ERROR(DeclareParameter(column, sheet, job));
    }
  }

  // Of each parameter: how many values it is crossed with, which is 0 if it has a column.
  std::vector<uint64_t> crossed;
  for (const pb::Parameter& parameter : job.space().parameters()) {
    crossed.push_back(parameter.has_range() ? parameter.range().count() : parameter.values_size());
  }
  std::vector<Source> sources;
  for (const Sheet::Column& column : sheet.columns) {
    ASSIGN_OR_RETURN(sources.emplace_back(), Match(column, sheet, job));
    if (std::exchange(crossed[sources.back().parameter], 0) == 0) {
      return BadInput("{}: the column '{}' is there twice", path.string(), column.name);
    }
  }
  double cells = static_cast<double>(sheet.lines.size() * crossed.size());
  for (const uint64_t count : crossed) cells *= std::max<uint64_t>(count, 1);
  if (cells > kMaxCells) {
    return BadInput("{}: the cases times the parameters come to over {}; split the job",
                    path.string(), kMaxCells);
  }

  absl::flat_hash_set<absl::Span<const uint32_t>> seen;
  seen.reserve(sheet.lines.size());
  job.mutable_space()->mutable_rows()->Reserve(static_cast<int>(cells));
  std::vector<uint32_t> config(crossed.size());
  const auto advance = [&] {
    for (size_t i = config.size(); i-- > 0;) {
      if (crossed[i] == 0) continue;
      if (++config[i] < crossed[i]) return true;
      config[i] = 0;
    }
    return false;
  };
  for (size_t start = 0; start < sheet.rows.size(); start += sources.size()) {
    const absl::Span<uint32_t> row(&sheet.rows[start], sources.size());
    for (size_t i = 0; i < row.size(); ++i) {
      config[sources[i].parameter] = row[i] = sources[i].positions[row[i]];
    }
    if (!seen.insert(row).second) continue;
    do {
      job.mutable_space()->mutable_rows()->Add(config.begin(), config.end());
    } while (advance());
  }
  return OkStatus();
}

}  // namespace winnow
