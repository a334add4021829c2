#include "backends/rocmlir/quick/table_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include <map>
#include <set>
#include "core/arch.h"

namespace winnow::rocmlir {
namespace {

std::string Capitalised(const std::string& word) {
  std::string result = absl::AsciiStrToLower(word);
  result[0] = absl::ascii_toupper(result[0]);
  return result;
}

std::string OperationSymbol(Operation operation) {
  if (operation == Operation::kGemmGemm) return "GemmElementwiseGemm";
  if (operation == Operation::kConvGemm) return "ConvElementwiseGemm";
  return Capitalised(std::string(Name(operation)));
}

// Of rocMLIR, which has a class of parameters for each kind of matrix core.
std::string FamilyFor(const Chip& chip, std::string_view data_type) {
  if (chip.codepath() == Codepath::kMfma) return "XDL";
  return chip.codepath() == Codepath::kWmma && data_type != "f32" ? "Wmma" : "NonAccel";
}

std::string GroupOf(const std::string& family) {
  return family == "XDL" || family == "Wmma" ? "Accel" : family;
}

}  // namespace

Status TableFile::Put(Operation operation, const QuickList& list) {
  static const RE2 kPlain(R"([\w:,=.+-]+)");
  for (const std::string& config : list.configs) {
    if (!RE2::FullMatch(config, kPlain)) return BadInput("'{:.200}' is no perf config", config);
  }
  ASSIGN_OR_RETURN(const Arch arch, ParseArch(list.chip));
  const bool single = operation == Operation::kGemm || operation == Operation::kConv;
  const bool triton = list.configs[0].starts_with("gemm:");
  const std::string family = !single  ? "GemmGemm"
                             : triton ? "Gemm"
                                      : FamilyFor(*arch.chip, list.data_type);
  const std::string owner = "PopulateParams" + (family == "NonAccel" ? "" : family);
  const std::string symbol = "Parameters" + Capitalised(list.data_type) +
                             OperationSymbol(operation) + Capitalised(list.chip);
  const std::string mark =
      fmt::format("{}_{}_{}_{}", absl::AsciiStrToUpper(std::string(Name(operation))), family,
                  list.data_type, list.chip);
  const auto put = [&](const char* kind, const char* region, const std::string& body) {
    const std::string opening = fmt::format("// BEGIN_{}_{}", mark, kind);
    const std::string closing = fmt::format("// END_{}_{}", mark, kind);
    return Replace(opening, closing, family + region,
                   fmt::format("{}\n{}\n{}", opening, body, closing));
  };
  RETURN_IF_ERROR(put("DEFS", "_DEFINITIONS_GEN",
                      fmt::format("const StringRef {}::init{}[] = {{\n    \"{}\"\n}};", owner,
                                  symbol, fmt::join(list.configs, "\",\n    \""))));
  RETURN_IF_ERROR(put("DECS", "_DECLARATIONS_GEN",
                      fmt::format("static constexpr size_t nInit{0} = {1};\n"
                                  "static const StringRef init{0}[nInit{0}];",
                                  symbol, list.configs.size())));
  const std::string key =
      fmt::format("{{\"{}_{}_{}\"", list.chip, absl::AsciiStrToLower(OperationSymbol(operation)),
                  list.data_type);
  return Replace(key, "}}", GroupOf(family) + "_LOOKUP_TABLE_GEN",
                 fmt::format("{0}, {{{1}::init{2}, {1}::nInit{2}}}}},", key, owner, symbol));
}

StatusOr<std::vector<std::string>> TableFile::Alias(const std::string& from,
                                                    const std::string& to) {
  if (!RE2::FullMatch(from + " " + to, R"(\w+ \w+)")) {
    return BadInput("--alias takes two data types, as in --alias bf16 f16");
  }
  static const RE2 kEntry(R"re(#ifdef\s+(\w+)|\{"(gfx\w+)"(?:,\s*(\{[^}]+\})\})?)re", RE2::Latin1);
  struct Entry {
    std::string region, key, list;
  };
  std::vector<Entry> entries;
  std::set<std::string> known;
  re2::StringPiece rest(text_);
  Entry found;
  for (std::string opened; RE2::FindAndConsume(&rest, kEntry, &opened, &found.key, &found.list);) {
    if (!opened.empty()) found.region = opened;
    known.insert(found.key);
    if (found.key.ends_with("_" + to) && !found.list.empty()) entries.push_back(found);
  }
  std::vector<std::string> keys;
  std::map<std::string, std::string> pieces;  // By region.
  for (const auto& [region, key, list] : entries) {
    const std::string alias = key.substr(0, key.size() - to.size()) + from;
    if (!known.insert(alias).second) continue;
    pieces[region] += fmt::format("{{\"{}\", {}}},  // alias -> {}\n\n", alias, list, to);
    keys.push_back(alias);
  }
  for (const auto& [region, added] : pieces) RETURN_IF_ERROR(Add(region, added));
  return keys;
}

std::string TableFile::WithOwnEndings(const std::string& lines) const {
  return text_.find("\r\n") == std::string::npos ? lines
                                                 : absl::StrReplaceAll(lines, {{"\n", "\r\n"}});
}

Status TableFile::Replace(const std::string& opening, const std::string& closing,
                          const std::string& region, const std::string& piece) {
  if (const size_t begin = text_.find(opening); begin != std::string::npos) {
    const size_t last = text_.find(closing, begin);
    // The closing of a later piece would take all between the two along.
    static const RE2 kLater(R"(// BEGIN_|\{"gfx|#endif)", RE2::Latin1);
    if (last == std::string::npos ||
        RE2::PartialMatch(text_.substr(begin + 1, text_.find_first_of("\r\n", last) - begin - 1),
                          kLater)) {
      return BadInput("line {}: '{}' has no '{}' after it; restore the file",
                      1 + std::count(text_.begin(), text_.begin() + begin, '\n'), opening, closing);
    }
    text_.replace(begin, text_.find_first_of("\r\n", last) - begin, WithOwnEndings(piece));
    return OkStatus();
  }
  return Add(region, piece + "\n\n");
}

Status TableFile::Add(const std::string& region, const std::string& lines) {
  if (text_.empty()) text_ = "// Generated by: winnow quick-tuning-gen\n\n// clang-format off\n";
  const std::string start = "#ifdef " + region;
  if (text_.find(start) == std::string::npos) {
    text_ += WithOwnEndings(fmt::format("\n{}\n\n#endif  // {}\n", start, region));
  }
  const size_t end = text_.find("#endif", text_.find(start));
  if (end == std::string::npos) return BadInput("'{}' has no #endif; restore the file", start);
  text_.insert(end, WithOwnEndings(lines));
  return OkStatus();
}

}  // namespace winnow::rocmlir
