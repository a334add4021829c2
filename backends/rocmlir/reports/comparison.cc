#include "backends/rocmlir/reports/comparison.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>

#include "reports/csv.h"
#include "reports/html/document.h"
#include "reports/html/plot.h"
#include "reports/wording.h"

namespace winnow::rocmlir {
namespace {

using html::Cell;
using html::Grid;
using html::Html;
using Columns = std::vector<const PerfColumn*>;

// Those of the summary, in the order of the file of means.
Columns MeanColumns(const PerfTable& table, const std::string& library) {
  std::vector<std::string> names = {"Fusion TFlops", "MLIR TFlops", "Fusion/MLIR"};
  if (!library.empty()) {
    names = {"MLIR TFlops",
             library + kLibraryEnding,
             "MLIR/" + library,
             "Tuned MLIR TFlops",
             "Tuned/Untuned",
             "Tuned/" + library,
             "Quick Tuned MLIR TFlops",
             "Quick Tuned/" + library,
             "Quick Tuned/Untuned",
             "Quick Tuned/Tuned"};
  }
  Columns columns;
  for (const std::string& name : names) {
    if (const PerfColumn* column = table.Find(name)) columns.push_back(column);
  }
  return columns;
}

Cell NumberCell(const PerfColumn& column, double number) {
  if (column.kind == PerfColumn::kFigure && !std::isfinite(number)) return {};
  return column.kind == PerfColumn::kRatio ? Cell::Ratio(number) : Cell::Real(number);
}

Html Headlines(const PerfTable& table, const Groups& groups, const Columns& means) {
  std::vector<html::Tile> tiles = {{"Problems", CountText(table.rows)}};
  Html notices;
  for (const PerfColumn* column : means) {
    const uint64_t measured = std::ranges::count_if(
        column->numbers, [](double one) { return std::isfinite(one) && one > 0; });
    if (column->kind == PerfColumn::kRate && measured < table.rows) {
      notices += html::Notice(
          fmt::format("{} is missing for {} of {}, which its means leave out.", column->name,
                      CountText(table.rows - measured), Counted(table.rows, "problem")),
          html::Tone::kWarning);
    }
    if (column->kind == PerfColumn::kRatio && measured > 0) {
      tiles.push_back(
          {column->name,
           TextOf(GeometricMean(column->numbers, groups.all.back().rows), html::Unit::kRatio),
           "geometric mean of " + CountText(measured)});
    }
  }
  return notices += html::Tiles(tiles);
}

// Each rate against `base`.
Html Plots(const PerfTable& table, const PerfColumn& base) {
  Html figures;
  for (const PerfColumn* rate : table.OfKind(PerfColumn::kRate)) {
    if (rate == &base) continue;
    std::vector<html::Point> points;
    points.reserve(table.rows);
    for (size_t row = 0; row < table.rows; ++row)
      points.push_back({base.numbers[row], rate->numbers[row]});
    figures += html::Figure(rate->name, "above the line is faster",
                            html::Scatter(std::move(points), {base.name, html::Unit::kRate},
                                          {rate->name, html::Unit::kRate}));
  }
  return html::Section("Each problem", "", html::Figures(figures));
}

Html Details(const PerfTable& table, const ShownKeys& keys) {
  // What a reader compares comes first, and the long configs last.
  Columns shown;
  for (const auto kind :
       {PerfColumn::kRate, PerfColumn::kRatio, PerfColumn::kFigure, PerfColumn::kText}) {
    std::ranges::copy(table.OfKind(kind), std::back_inserter(shown));
  }
  std::vector<Grid::Column> columns = keys.Columns();
  for (const PerfColumn* column : shown) {
    columns.push_back(
        {column->name, column->kind == PerfColumn::kText ? Grid::kText : Grid::kNumber});
  }
  Grid grid(std::move(columns));
  for (size_t row = 0; row < table.rows; ++row) {
    std::vector<Cell> cells = keys.Cells(row);
    for (const PerfColumn* column : shown) {
      cells.push_back(column->kind == PerfColumn::kText
                          ? Cell::Text(column->texts[row])
                          : NumberCell(*column, column->numbers[row]));
    }
    grid.Add(std::move(cells));
  }
  return html::Section("Details", html::kMarksNote, grid.Drawn());
}

// Without `labelled`, only the means of all rows. As in the scripts, the mean of nothing is 0.
std::string MeansCsv(const Groups& groups, const Columns& columns, bool labelled) {
  std::string text;
  Csv csv(text, "\n");
  for (size_t at = 0; labelled && at < groups.names.size(); ++at) csv.Text(groups.names[at]);
  for (const PerfColumn* column : columns) csv.Text(column->name);
  csv.EndRow();
  for (const Groups::Group& group : groups.all) {
    if (!labelled && &group != &groups.all.back()) continue;
    for (size_t at = 0; labelled && at < group.values.size(); ++at) csv.Spelled(group.values[at]);
    for (const PerfColumn* column : columns) {
      const double mean = GeometricMean(column->numbers, group.rows);
      csv.Real(std::isnan(mean) ? 0 : mean);
    }
    csv.EndRow();
  }
  return text;
}

}  // namespace

std::string LibraryOf(const PerfTable& table) {
  for (const std::string library : kLibraries) {
    if (table.Find(library + kLibraryEnding) != nullptr) return library;
  }
  return "";
}

std::string StemOf(const PerfTable& table, const std::string& chip) {
  const std::string library = absl::AsciiStrToLower(LibraryOf(table));
  if (!library.empty()) return fmt::format("{}_mlir_vs_{}_perf", chip, library);
  return fmt::format("{}_{}_mlir_{}perf", chip, table.operation(),
                     table.Find("Fusion TFlops") != nullptr ? "fusion_" : "");
}

StatusOr<std::vector<ReportFile>> ComparisonReport(const PerfTable& table,
                                                   const std::string& chip) {
  if (table.Find("MLIR TFlops") == nullptr) {
    return BadInput("{} has no column named 'MLIR TFlops'", table.path.string());
  }
  const std::string library = LibraryOf(table);
  const bool fusion = library.empty();
  const Columns means = MeanColumns(table, library);
  const ShownKeys keys(table);
  Groups groups(table);

  const std::string title =
      fusion ? "Fusion performance" : fmt::format("MLIR vs. {} performance", library);
  Html body = html::Title(title, {keys.constant});
  if (!fusion && table.Find("Tuned MLIR TFlops") == nullptr) {
    body += html::Notice("No tuning DB was used: every MLIR figure here is untuned.",
                         html::Tone::kWarning);
  }
  body += Headlines(table, groups, means);
  std::vector<Grid::Column> columns;
  for (const PerfColumn* column : means) columns.push_back({column->name, Grid::kNumber});
  body += html::Section(
      "Summary", "Geometric means, of each column by itself.",
      groups.Summary(columns, [&](const Groups::Group& group) {
        std::vector<Cell> cells;
        for (const PerfColumn* column : means) {
          cells.push_back(NumberCell(*column, GeometricMean(column->numbers, group.rows)));
        }
        return cells;
      }));
  body += Plots(table, *means[1]);
  body += Details(table, keys);

  if (library == "MIOpen" && groups.names.size() == 3)
    groups.all.back().values = {"All", "ALL", "ALL"};
  const std::string stem = StemOf(table, chip);
  const Columns plotted(means.begin(), means.begin() + (fusion ? 1 : 2));
  return std::vector<ReportFile>{
      {fusion ? fmt::format("{}_{}_fusion.html", chip, table.operation())
              : fmt::format("{}_MLIR_vs_{}.html", chip, library),
       html::Document(title, body)},
      {stem + "_means.csv", MeansCsv(groups, means, /*labelled=*/true)},
      {stem + "_for_plot.csv", MeansCsv(groups, plotted, /*labelled=*/false)}};
}

}  // namespace winnow::rocmlir
