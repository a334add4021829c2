#include "backends/sheet.h"

#include <absl/container/flat_hash_set.h>

#include <utility>

#include "backends/text_file.h"
#include "core/expression.h"

namespace winnow {

Status Sheet::Add(size_t column, Value value, uint32_t line) {
  constexpr size_t kMostCells = 100'000'000;
  constexpr size_t kMostDistinct = 10'000'000;
  Column& into = columns[column];
  const auto [position, added] = into.positions.try_emplace(value, into.cells.size());
  if (added) {
    std::string spelling = ToString(value);
    into.cells.push_back({std::move(value), std::move(spelling), line});
    ++distinct;
  }
  rows.push_back(position->second);
  if (column == 0) lines.push_back(line);
  if (rows.size() <= kMostCells && distinct <= kMostDistinct) return OkStatus();
  return BadInput("a sheet can have at most {} cells, and {} different values; split it",
                  kMostCells, kMostDistinct);
}

StatusOr<Sheet> ReadSheet(const Path& path) {
  constexpr uint64_t kMaxBytes = 512 << 20;
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxBytes));
  Sheet sheet{path};
  const size_t start = text.find_first_not_of(" \t\n");
  const bool json = start != std::string::npos && (text[start] == '{' || text[start] == '[');
  RETURN_IF_ERROR(json ? ReadJsonRows(text, sheet) : ReadDelimited(text, sheet));
  if (sheet.rows.empty()) {
    return BadInput("{} has no rows; it needs a line of names, and then lines of values",
                    path.string());
  }
  absl::flat_hash_set<std::string> names;
  for (Sheet::Column& column : sheet.columns) {
    column.positions = {};
    if (!IsName(column.name)) {
      return BadInput("{}: '{:.60}' cannot name a column; use letters, digits and '_'",
                      path.string(), column.name);
    }
    if (!names.insert(column.name).second) {
      return BadInput("{}: two columns are named '{}'; rename one", path.string(), column.name);
    }
  }
  return sheet;
}

}  // namespace winnow
