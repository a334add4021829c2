#include "backends/rocmlir/tuning_db.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>

#include "backends/text_file.h"
#include "core/value.h"

namespace winnow::rocmlir {
namespace {

constexpr size_t kMostWarnings = 20;
constexpr int kMostCells = 100;  // The rest of a line is one more.

using Cells = std::vector<std::string>;

Cells CellsOf(absl::string_view line) {
  Cells cells = absl::StrSplit(line, absl::MaxSplits('\t', kMostCells));
  for (std::string& cell : cells) {
    absl::StripAsciiWhitespace(&cell);
    // A spreadsheet quotes the cells that have commas.
    if (cell.size() > 1 && cell.front() == '"' && cell.back() == '"') {
      cell = cell.substr(1, cell.size() - 2);
    }
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

bool IsCount(const std::string& cell) {
  return !cell.empty() && cell.size() < 9 && std::ranges::all_of(cell, absl::ascii_isdigit);
}

// The names of the columns in lower case, and the space of "perfConfig (quick)".
struct Header {
  static std::optional<Header> Of(const Cells& cells) {
    Header header;
    for (const std::string& cell : cells) {
      const Cells words =
          absl::StrSplit(absl::AsciiStrToLower(cell), absl::ByAnyChar("# ()"), absl::SkipEmpty());
      header.names.push_back(words.empty() ? "" : words[0]);
      if (words.size() > 1 && words[0] == "perfconfig") header.space = words[1];
    }
    if (header.names.size() < 3 || header.names[0] != "arch") return std::nullopt;
    return header;
  }

  // The names that the consumer gives the cells, which goes by their shape alone.
  static Header ByShape(const Cells& cells) {
    static const Cells kAll = {"arch",   "numcus",      "numchiplets", "testvector", "perfconfig",
                               "tflops", "tuningspace", "commitid",    "timestamp",  "durationsec"};
    Header header{kAll};
    const int counts = cells.size() < 4 || !IsCount(cells[1])   ? 0
                       : cells.size() < 5 || !IsCount(cells[2]) ? 1
                                                                : 2;
    header.names.erase(header.names.begin() + 1 + counts, header.names.begin() + 3);
    return header;
  }

  size_t Place(std::string_view name) const {
    return std::ranges::find(names, name) - names.begin();
  }

  Cells names;
  std::string space;
  std::string generator_flags;
};

StatusOr<DbRow> RowOf(const Cells& cells, const Header& last_header, bool line_ends) {
  // Rows of one layout may have been appended below the header of another.
  const Header shape = Header::ByShape(cells);
  const bool named =
      !last_header.names.empty() && last_header.Place("testvector") == shape.Place("testvector");
  const Header& header = named ? last_header : shape;
  const auto cell = [&](std::string_view name) {
    const size_t place = header.Place(name);
    return place < std::min(cells.size(), header.names.size()) ? cells[place] : std::string();
  };
  const auto number = [&](std::string_view name) -> std::optional<double> {
    double value = 0;
    if (absl::SimpleAtod(cell(name), &value) && std::isfinite(value)) return value;
    return std::nullopt;
  };
  const auto count = [&](std::string_view name) {
    return IsCount(cell(name)) ? std::stoi(cell(name)) : 0;
  };
  DbRow row{.arch = cell("arch"),
            .compute_units = count("numcus"),
            .chiplets = count("numchiplets"),
            .key = cell("testvector"),
            .perf_config = cell("perfconfig"),
            .tflops = number("tflops"),
            .space = cell("tuningspace").empty() ? header.space : cell("tuningspace"),
            .commit = cell("commitid"),
            .timestamp = cell("timestamp"),
            .seconds = number("durationsec").value_or(0),
            .generator_flags = last_header.generator_flags};
  if (cells.size() < 3 || row.arch.find("gfx") == std::string::npos) {
    return BadInput("a row has an arch first, a problem and a perf config, with tabs between them");
  }
  if (number("testvector")) {
    return BadInput("'{}' stands where its problem should; counts are whole numbers", row.key);
  }
  if (named && !line_ends && cells.size() < header.names.size() &&
      cells.size() <= header.Place("perfconfig") + 1) {
    return BadInput("the row was cut short");
  }
  if (std::ranges::any_of(row.perf_config, absl::ascii_isspace)) {
    return BadInput("its perf config has a space in it");
  }
  return row;
}

}  // namespace

bool DbRow::IsFor(const Target& target) const {
  return (arch == target.arch || arch == target.chip()) &&
         (compute_units == 0 || compute_units == target.compute_units) &&
         (chiplets == 0 || chiplets == target.chiplets);
}

StatusOr<TuningDb> ReadTuningDb(const Path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kLargestTuningDb));
  return ParseTuningDb(text, path.string());
}

StatusOr<TuningDb> ParseTuningDb(std::string_view text, std::string_view source) {
  TuningDb db;
  Header header;
  bool recognised = false;
  int number = 0;
  for (const auto line : absl::StrSplit(absl::string_view(text.data(), text.size()), '\n')) {
    ++number;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    const Cells cells = CellsOf(line);
    if (cells.empty()) continue;
    if (cells[0].find("gfx") == std::string::npos) {
      if (std::optional<Header> next = Header::Of(cells)) {
        header = *std::move(next);
        recognised = true;
        continue;
      }
    }
    if (cells[0].starts_with(kGeneratorFlagsNote)) {
      header.generator_flags = cells[0].substr(kGeneratorFlagsNote.size());
    }
    if (cells[0].starts_with('#')) continue;
    StatusOr<DbRow> row =
        RowOf(cells, header, line.data() + line.size() != text.data() + text.size());
    if (!row.ok()) {
      if (db.warnings.size() == kMostWarnings) continue;
      db.warnings.push_back(fmt::format("{}:{}: {}", source, number, Message(row.status())));
      continue;
    }
    recognised = true;
    row->line = number;
    if (!row->perf_config.empty() && row->perf_config != "None") db.rows.push_back(*std::move(row));
  }
  if (recognised || db.warnings.empty()) return db;
  return BadInput("{}; this is no tuning DB", db.warnings[0]);
}

std::string NameOfKey(std::string_view key) {
  const StatusOr<Problem> problem = Problem::Parse(key);
  return problem.ok() ? problem->Name() : std::string(key);
}

std::string FormatHeader(std::string_view generator_flags) {
  if (generator_flags.empty()) return std::string(kTuningDbHeader);
  return fmt::format("{}{}{}\n", kTuningDbHeader, kGeneratorFlagsNote, generator_flags);
}

std::string FormatRow(const DbRow& row) {
  // Readers would look for a GPU with no CUs, so it keeps the layout that names none.
  if (row.compute_units == 0)
    return fmt::format("{}\t{}\t{}\n", row.arch, row.key, row.perf_config);
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{:.1f}\n", row.arch, row.compute_units,
                     row.chiplets, row.key, row.perf_config,
                     row.tflops ? winnow::ToString(Value(*row.tflops)) : "", row.space,
                     row.commit.empty() ? "unknown" : row.commit, row.timestamp, row.seconds);
}

}  // namespace winnow::rocmlir
