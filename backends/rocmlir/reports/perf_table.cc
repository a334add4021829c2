#include "backends/rocmlir/reports/perf_table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "backends/sheet.h"
#include "backends/text_file.h"

namespace winnow::rocmlir {
namespace {

constexpr uint64_t kMaxBytes = 256 << 20;
constexpr size_t kMaxColumns = 200;

constexpr const char* kKeys =
    "Direction DataType OutDataType Chip numCU numChiplets FilterLayout InputLayout OutputLayout "
    "N C H W K Y X G M O DilationH DilationW StrideH StrideW PaddingH PaddingW TransA TransB "
    "TransC TransO TransQ TransK TransV ScaledGemm ScaleADtype ScaleBDtype TransScaleA "
    "TransScaleB Causal ReturnLSE SplitKV WithAttnScale WithAttnBias TransBias ShareAttnScaleBias "
    "SeqLenQ SeqLenK NumHeadsQ NumHeadsKV HeadDimQK HeadDimV NumDequantInputs";

std::string Folded(const std::string& heading) {
  std::string folded = absl::AsciiStrToLower(heading);
  std::erase_if(folded, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return folded;
}

// By their folded names.
std::map<std::string, PerfColumn> KnownColumns() {
  std::map<std::string, PerfColumn> known;
  const auto add = [&](PerfColumn::Kind kind, const std::string& name) {
    known[Folded(name)] = {name, kind};
  };
  for (const auto key : absl::StrSplit(kKeys, ' ')) add(PerfColumn::kKey, std::string(key));
  for (const char* name : {"PerfConfig", "PerfConfig (quick tuned)", "FileName", "Date", "Twin"}) {
    add(PerfColumn::kText, name);
  }
  for (const char* name :
       {"TFlops", "MLIR TFlops", "Tuned MLIR TFlops", "Quick Tuned MLIR TFlops", "Fusion TFlops"}) {
    add(PerfColumn::kRate, name);
  }
  for (const char* name :
       {"Tuned/Untuned", "Quick Tuned/Untuned", "Quick Tuned/Tuned", "Fusion/MLIR"}) {
    add(PerfColumn::kRatio, name);
  }
  for (const std::string library : kLibraries) {
    add(PerfColumn::kRate, library + kLibraryEnding);
    for (const char* ours : {"MLIR/", "Tuned/", "Quick Tuned/"})
      add(PerfColumn::kRatio, ours + library);
  }
  return known;
}

// A heading that is not known is a key of a later revision if it stands among the keys.
PerfColumn ColumnHeaded(const std::string& heading, bool among_keys) {
  static const std::map<std::string, PerfColumn> known = KnownColumns();
  const std::string folded = Folded(heading);
  if (const auto found = known.find(folded); found != known.end()) return found->second;
  if (folded.starts_with("ldsbankconflict")) return {heading, PerfColumn::kFigure};
  if (absl::StrContains(folded, "tflops")) return {heading, PerfColumn::kRate};
  return {heading, among_keys ? PerfColumn::kKey : PerfColumn::kText};
}

// The row numbers that pandas writes come first, under no heading.
constexpr std::string_view kRowNumbers = "Unnamed: 0";

bool IsPerfHeader(std::vector<std::string>& row) {
  if (std::ranges::find(row, "datatype", Folded) == row.end()) return false;
  if (row[0].empty()) row[0] = kRowNumbers;
  return true;
}

// As it was before a spreadsheet, or winnow's guard against one, changed it.
std::string Plain(std::string text) {
  static const RE2 whole(R"((-?\d+)[.,]00?)");
  absl::StripAsciiWhitespace(&text);
  if (text.starts_with('\'')) return text.substr(1);
  if (absl::EqualsIgnoreCase(text, "true")) return "True";
  if (absl::EqualsIgnoreCase(text, "false")) return "False";
  std::string digits;
  return RE2::FullMatch(text, whole, &digits) ? digits : text;
}

// Regions that write "1,5" save with semicolons or tabs. "1,500" alone could be either.
bool HasDecimalCommas(const Sheet& sheet, const PerfTable& table, char separator) {
  static const RE2 decimal(R"( *(\d+,(\d\d?|\d{4,})|0,\d+)([eE][-+]?\d+)? *)");
  for (size_t at = 0; at < table.columns.size() && separator != ','; ++at) {
    const auto shows_it = [](const Sheet::Cell& cell) {
      return RE2::FullMatch(cell.spelling, decimal);
    };
    if (table.columns[at].kind >= PerfColumn::kRate &&
        std::ranges::any_of(sheet.columns[at].cells, shows_it)) {
      return true;
    }
  }
  return false;
}

StatusOr<double> NumberIn(std::string text, bool decimal_commas) {
  static const RE2 none(R"((?i)|nan|n/?a|none|null|-+|#(n/a|div/0!|num!|value!))");
  absl::StripAsciiWhitespace(&text);
  const bool mixed = decimal_commas && absl::StrContains(text, ".");
  if (decimal_commas) std::ranges::replace(text, ',', '.');
  if (double number = 0; !mixed && absl::SimpleAtod(text, &number)) return number;
  if (RE2::FullMatch(text, none)) return NAN;
  return BadInput("write numbers as 1024.5, and nothing where there is none");
}

Status Fill(const Sheet& sheet, size_t at, bool decimal_commas, PerfColumn& column) {
  static const RE2 grouped(R"(\d{1,3}([,.' \x{a0}\x{202f}\x{2019}]\d{3})+([.,]\d+)?)");
  std::vector<std::string> texts;
  std::vector<double> numbers;
  for (const Sheet::Cell& cell : sheet.columns[at].cells) {
    const auto wrong = [&](std::string_view why) {
      return BadInput("{}: '{:.40}' under '{}' {}", sheet.Place(cell.line), cell.spelling,
                      column.name, why);
    };
    if (column.kind >= PerfColumn::kRate) {
      const StatusOr<double> number = NumberIn(cell.spelling, decimal_commas);
      if (!number.ok()) return wrong("is not a number; " + Message(number.status()));
      numbers.push_back(*number);
      continue;
    }
    const std::string& text = texts.emplace_back(Plain(cell.spelling));
    if (column.kind == PerfColumn::kKey && RE2::FullMatch(text, grouped)) {
      return wrong("has a separator in it; write sizes as 1024");
    }
    if (column.name == "DataType" && (text.empty() || Folded(text).starts_with("total"))) {
      return wrong("is not a type; remove the row if it is not a problem's");
    }
  }
  for (size_t cell = at; cell < sheet.rows.size(); cell += sheet.columns.size()) {
    if (column.kind >= PerfColumn::kRate) {
      column.numbers.push_back(numbers[sheet.rows[cell]]);
    } else {
      column.texts.push_back(texts[sheet.rows[cell]]);
    }
  }
  return OkStatus();
}

}  // namespace

const PerfColumn* PerfTable::Find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &PerfColumn::name);
  return found == columns.end() ? nullptr : &*found;
}

std::vector<const PerfColumn*> PerfTable::OfKind(PerfColumn::Kind kind) const {
  std::vector<const PerfColumn*> found;
  for (const PerfColumn& column : columns) {
    if (column.kind == kind) found.push_back(&column);
  }
  return found;
}

std::string_view PerfTable::operation() const {
  if (Find("TransQ") != nullptr) return "attention";
  if (Find("O") != nullptr) return Find("M") != nullptr ? "gemm_gemm" : "conv_gemm";
  return Find("Direction") != nullptr || Find("InputLayout") != nullptr ? "conv" : "gemm";
}

StatusOr<PerfTable> ReadPerfTable(const Path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxBytes));
  return ParsePerfTable(text, path);
}

StatusOr<PerfTable> ParsePerfTable(std::string_view text, const Path& path) {
  Sheet sheet{path};
  const StatusOr<char> separator = ReadCells(text, IsPerfHeader, sheet);
  if (absl::IsNotFound(separator.status())) {
    return BadInput(
        "{} has no header with a DataType column; give a CSV file that perf-runner wrote",
        path.string());
  }
  RETURN_IF_ERROR(separator.status());
  if (sheet.columns.size() > kMaxColumns) {
    return BadInput("{} has more than {} columns", path.string(), kMaxColumns);
  }
  if (sheet.rows.empty()) return BadInput("{} has a header and no rows", path.string());

  PerfTable table{path, sheet.lines.size()};
  for (const Sheet::Column& given : sheet.columns) {
    const bool among_keys = !table.columns.empty() && table.columns.back().kind == PerfColumn::kKey;
    PerfColumn column = ColumnHeaded(Plain(given.name), among_keys);
    if (table.Find(column.name) != nullptr) {
      return BadInput("{}: two columns are named '{}'; remove one", path.string(), column.name);
    }
    table.columns.push_back(std::move(column));
  }
  const bool decimal_commas = HasDecimalCommas(sheet, table, *separator);
  for (size_t at = 0; at < table.columns.size(); ++at) {
    RETURN_IF_ERROR(Fill(sheet, at, decimal_commas, table.columns[at]));
  }
  std::erase_if(table.columns, [](const PerfColumn& column) { return column.name == kRowNumbers; });
  if (table.OfKind(PerfColumn::kRate).empty()) {
    return BadInput("{} has no column of TFlops; give a CSV file that perf-runner wrote",
                    path.string());
  }
  return table;
}

}  // namespace winnow::rocmlir
