// How every report arranges a table's problems.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backends/description.h"
#include "backends/rocmlir/reports/perf_table.h"
#include "reports/html/grid.h"

namespace winnow::rocmlir {

// The problems' keys, as a page shows them.
struct ShownKeys {
  explicit ShownKeys(const PerfTable& table);

  std::vector<html::Grid::Column> Columns() const;
  std::vector<html::Cell> Cells(size_t row) const;

  std::vector<PerfColumn> varying;
  std::string constant;  // "Chip = gfx942, numCU = 304"
};

// The rows of a summary.
struct Groups {
  struct Group {
    std::vector<std::string> values;  // One for each of `names`.
    std::vector<size_t> rows;
  };

  explicit Groups(const PerfTable& table);

  // A summary's table. `cells` gives what follows a group's values and size.
  html::Html Summary(const std::vector<html::Grid::Column>& columns,
                     const std::function<std::vector<html::Cell>(const Group&)>& cells) const;

  std::vector<std::string> names;
  std::vector<Group> all;  // In order, and last the one that holds every row.
};

// Of the values that are positive and finite; NaN if there are none.
double GeometricMean(const std::vector<double>& values, const std::vector<size_t>& rows);

}  // namespace winnow::rocmlir
