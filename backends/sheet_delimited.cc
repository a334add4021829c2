#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <csv.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "backends/sheet.h"
#include "core/expression.h"

namespace winnow {
namespace {

using Row = std::vector<std::string>;

constexpr std::string_view kSeparators = ",\t;|";
// Titles and notes above the header must end within this many lines.
constexpr uint32_t kLastHeaderLine = 100;

// Calls `take` with each row and the line where it begins, until that returns false. Returns the
// line at which quotes go wrong, if they do. A row is cut off once it is too wide.
std::optional<uint32_t> Split(std::string_view text, char separator,
                              const std::function<bool(Row&, uint32_t)>& take) {
  struct State {
    Row row;
    bool complete = false;
  } state;
  const auto on_cell = [](void* bytes, size_t size, void* opaque) {
    Row& row = static_cast<State*>(opaque)->row;
    if (row.size() <= Sheet::kMostColumns) row.emplace_back(static_cast<char*>(bytes), size);
  };
  const auto on_row = [](int /*terminator*/, void* opaque) {
    static_cast<State*>(opaque)->complete = true;
  };
  csv_parser parser;
  csv_init(&parser, CSV_STRICT | CSV_REPALL_NL);
  const absl::Cleanup free_parser = [&] { csv_free(&parser); };
  csv_set_delim(&parser, separator);

  uint32_t first = 1;
  std::string piece;
  for (uint32_t line = 1; !text.empty(); ++line) {
    piece.assign(text.substr(0, text.find('\n'))) += '\n';
    text.remove_prefix(std::min(piece.size(), text.size()));
    if (csv_parse(&parser, piece.data(), piece.size(), on_cell, on_row, &state) != piece.size()) {
      return first;
    }
    if (!state.complete && text.empty()) return first;
    if (!state.complete) continue;
    if (!take(state.row, first)) break;
    state.row.clear();
    state.complete = false;
    first = line + 1;
  }
  return {};
}

size_t Filled(const Row& row) { return row.size() - std::ranges::count(row, ""); }

struct Header {
  char separator = ',';
  uint32_t line = 0;
  Row names;  // Empty for a column that holds nothing.
};

// The first row of two or more names, whatever separates them. Rows that could be data may not come
// before it, since a file with no header would lose them. Failing that, the one name of a file
// with one column.
std::optional<Header> FindHeader(std::string_view text, const IsHeader& is_header) {
  std::optional<Header> wide;
  std::optional<Header> narrow;
  for (const char separator : kSeparators) {
    size_t widest_above = 0;
    Split(text, separator, [&](Row& row, uint32_t line) {
      if (Filled(row) == 0 || row[0].starts_with('#')) return true;
      for (std::string& cell : row) absl::StripAsciiWhitespace(&cell);
      const bool names = is_header(row);
      if (names && Filled(row) == 1 && widest_above == 0 && !narrow) {
        narrow = {separator, line, row};
      }
      if (names && Filled(row) > std::max<size_t>(widest_above, 1)) {
        if (!wide || line < wide->line) wide = {separator, line, row};
        return false;
      }
      widest_above = std::max(widest_above, Filled(row));
      return line < kLastHeaderLine;
    });
  }
  return wide ? wide : narrow;
}

Status AddRow(Row& row, uint32_t line, const Header& header, Sheet& sheet) {
  if (row.size() > Sheet::kMostColumns) return Sheet::TooWide();
  if (line <= header.line || Filled(row) == 0) return OkStatus();
  const bool several = sheet.columns.size() > 1;
  const bool note = Filled(row) == 1 && row[0].starts_with('#');
  if (several && (note || row == header.names)) return OkStatus();

  size_t column = 0;
  for (size_t i = 0; i < std::max(row.size(), header.names.size()); ++i) {
    if (i < header.names.size() && !header.names[i].empty()) {
      if (i >= row.size()) return BadInput("the row has no value for '{}'", header.names[i]);
      RETURN_IF_ERROR(sheet.Add(column++, std::move(row[i]), line));
    } else if (i < row.size() && !row[i].empty()) {
      return BadInput(
          "'{:.40}' is in column {}, which the header on line {} does not name; name it, or put "
          "quotes around a value that holds '{}'",
          row[i], i + 1, header.line, header.separator);
    }
  }
  return OkStatus();
}

// Digits after a leading zero stay text: they are more likely a label than a number.
Value Typed(const std::string& spelling) {
  static const RE2 number(R"([-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?)");
  const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(spelling));
  if (word == "true" || word == "false") return word == "true";
  if (!RE2::FullMatch(word, number)) return spelling;
  if (int64_t integer = 0; absl::SimpleAtoi(word, &integer)) return integer;
  const bool whole = word.find_first_of(".e") == std::string::npos;
  if (double real = 0; !whole && absl::SimpleAtod(word, &real) && std::isfinite(real)) return real;
  return spelling;
}

Status AssignTypes(Sheet::Column& column, char separator, const Sheet& sheet) {
  static const RE2 regional(R"([-+]?\d+([,.' \x{a0}\x{202f}\x{2019}]\d+)+|\x{2212}[\d.,]+)");
  static const RE2 grouped_by_point(R"([-+]?[1-9]\d{0,2}\.\d{3})");
  static const RE2 decimal_comma(R"([-+]?\d+,\d+)");
  static const RE2 failed_formula(R"(#(N/A|(DIV/0|NUM|REF|VALUE|NULL|SPILL)!|NAME\?))");
  static const RE2 no_number(R"((?i)-*|n/a|.*[\x{ff10}-\x{ff19}].*)");  // Full-width digits.
  size_t texts = 0;
  for (Sheet::Cell& cell : column.cells) {
    cell.value = Typed(cell.spelling);
    texts += std::holds_alternative<std::string>(cell.value) ? 1 : 0;
  }
  const bool numeric = texts < column.cells.size();
  for (Sheet::Cell& cell : column.cells) {
    const bool text = std::holds_alternative<std::string>(cell.value);
    if (text && (RE2::FullMatch(cell.spelling, failed_formula) ||
                 (numeric && RE2::FullMatch(cell.spelling, no_number)))) {
      return BadInput(
          "{}: the row has no value for '{}', but '{:.40}'; correct it, or remove the row",
          sheet.Place(cell.line), column.name, cell.spelling);
    }
    // Regions that swap the point and the comma separate cells with semicolons or tabs.
    const bool swapped = (separator == ';' && RE2::FullMatch(cell.spelling, grouped_by_point)) ||
                         (separator != ',' && RE2::FullMatch(cell.spelling, decimal_comma));
    if (swapped || (numeric && text && RE2::FullMatch(cell.spelling, regional))) {
      return BadInput(
          "{}: '{}' under '{}' can be read in two ways; write numbers as 1024 or 0.5, with commas "
          "between the cells, or use JSON lines",
          sheet.Place(cell.line), cell.spelling, column.name);
    }
    // Among text, "12e4" is more likely an identifier than 120000.0.
    if (texts > 0 && ToString(cell.value) != cell.spelling) cell.value = cell.spelling;
  }
  return OkStatus();
}

// A spreadsheet's last row may add up the others.
bool EndsWithTotal(const Sheet& sheet) {
  static const RE2 label("(?i)(grand )?totals?:?");
  const size_t count = sheet.lines.size();
  if (count < 3 || !RE2::FullMatch(sheet.at(count - 1, 0).spelling, label)) return false;
  for (size_t column = 1; column < sheet.columns.size(); ++column) {
    double sum = 0;
    double last = 0;
    for (size_t row = 0; row < count; ++row) {
      sum += last;
      if (!absl::SimpleAtod(sheet.at(row, column).spelling, &last)) last = 0;
    }
    if (last != 0 && last == sum) return true;
  }
  return false;
}

Status ReadRows(std::string_view text, const Header& header, Sheet& sheet) {
  for (const std::string& name : header.names) {
    if (!name.empty()) sheet.columns.push_back({name});
  }
  Status status;
  const auto bad_quotes = Split(text, header.separator, [&](Row& row, uint32_t line) {
    status = AddRow(row, line, header, sheet);
    if (!status.ok()) status = At(sheet.Place(line), status);
    return status.ok();
  });
  RETURN_IF_ERROR(status);
  if (bad_quotes) {
    return BadInput(
        "{}: a quote is out of place; put quotes around the whole cell, and double "
        "those inside it",
        sheet.Place(*bad_quotes));
  }
  return OkStatus();
}

}  // namespace

StatusOr<char> ReadCells(std::string_view text, const IsHeader& is_header, Sheet& sheet) {
  const std::optional<Header> header = FindHeader(text, is_header);
  if (!header) return absl::NotFoundError(sheet.path.string() + " has no header");
  RETURN_IF_ERROR(ReadRows(text, *header, sheet));
  return header->separator;
}

Status ReadDelimited(std::string_view text, Sheet& sheet) {
  const std::optional<Header> header = FindHeader(text, [](const Row& row) {
    return std::ranges::all_of(row, [](const auto& cell) { return cell.empty() || IsName(cell); });
  });
  if (!header) {
    return BadInput(
        "{} does not begin with a header; its first row must name the columns, in letters, digits "
        "and '_', with commas, semicolons or tabs between them",
        sheet.path.string());
  }
  RETURN_IF_ERROR(ReadRows(text, *header, sheet));
  if (EndsWithTotal(sheet)) {
    return BadInput("{}: this row adds up the others; remove it", sheet.Place(sheet.lines.back()));
  }
  for (Sheet::Column& column : sheet.columns) {
    RETURN_IF_ERROR(AssignTypes(column, header->separator, sheet));
  }
  return OkStatus();
}

}  // namespace winnow
