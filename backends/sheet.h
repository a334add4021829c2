// A table of values in a file of its own: a job's problems, or its cases.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "core/value.h"
#include "os/file.h"

namespace winnow {

// Each distinct cell of a column is held once, so a long sheet costs four bytes a cell.
struct Sheet {
  struct Cell {
    Value value;
    std::string spelling;  // As in the file.
    uint32_t line = 0;     // Where it first appears.
  };
  struct Column {
    std::string name;
    std::vector<Cell> cells;
    absl::flat_hash_map<Value, uint32_t> positions;  // For Add, while reading.
  };

  static constexpr size_t kMostColumns = 16'384;  // As many as a spreadsheet has.
  static Status TooWide() { return BadInput("a row can have at most {} cells", kMostColumns); }

  // Appends a cell to the row that is being read.
  Status Add(size_t column, Value value, uint32_t line);
  const Cell& at(size_t row, size_t column) const {
    return columns[column].cells[rows[row * columns.size() + column]];
  }
  std::string Place(uint32_t line) const { return fmt::format("{}:{}", path.string(), line); }

  Path path;
  std::vector<Column> columns;
  std::vector<uint32_t> rows;   // For each row, a position among each column's cells.
  std::vector<uint32_t> lines;  // Of each row.
  size_t distinct = 0;          // The cells of all columns.
};

// Reads JSON lines, a JSON list of objects, or a header and rows with commas, semicolons, tabs or
// bars between the cells. The result has at least one row, and its columns have distinct names
// that expressions can use.
StatusOr<Sheet> ReadSheet(const Path& path);

// Says whether a row is the header. It may rename the columns.
using IsHeader = std::function<bool(std::vector<std::string>& row)>;

// For a delimited file of another tool, whose headings are not names. Every cell stays text.
// Returns the separator, or kNotFound if there is no header.
StatusOr<char> ReadCells(std::string_view text, const IsHeader& is_header, Sheet& sheet);

// The halves of ReadSheet, each in its own file.
Status ReadDelimited(std::string_view text, Sheet& sheet);
Status ReadJsonRows(std::string_view text, Sheet& sheet);

}  // namespace winnow
