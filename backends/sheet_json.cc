#include <algorithm>

#include "backends/json_text.h"
#include "backends/sheet.h"

namespace winnow {
namespace {

Status AddRow(JsonNode node, uint32_t line, Sheet& sheet) {
  simdjson::dom::object row;
  // The lines that `winnow results` prints are cases too.
  const bool found =
      node["config"].get(row) == simdjson::SUCCESS || node.get(row) == simdjson::SUCCESS;
  if (!found || row.size() == 0) {
    return BadInput("expected an object such as {{\"N\": 16}}, but found {:.40}",
                    simdjson::minify(node));
  }
  if (row.size() > Sheet::kMostColumns) return Sheet::TooWide();
  if (sheet.columns.empty()) {
    for (const auto [name, value] : row) sheet.columns.push_back({std::string(name)});
  }
  auto next = row.begin();
  for (size_t column = 0; column < sheet.columns.size(); ++column) {
    const std::string& name = sheet.columns[column].name;
    JsonNode member;
    if (next != row.end() && next.key_equals(name)) {
      member = (next++).value();
    } else if (row[name].get(member) != simdjson::SUCCESS) {
      return BadInput("'{}' is missing; the first row has it", name);
    }
    std::optional<Value> value = ScalarOf(member);
    if (!value) {
      return BadInput("'{}' is {:.40}; it must be a number, text, true or false", name,
                      simdjson::minify(member));
    }
    RETURN_IF_ERROR(sheet.Add(column, *std::move(value), line));
  }
  if (row.size() > sheet.columns.size()) {
    return BadInput("this row has a name that the first lacks; give every row the same names");
  }
  return OkStatus();
}

}  // namespace

Status ReadJsonRows(std::string_view text, Sheet& sheet) {
  JsonParser parser;
  if (text[text.find_first_not_of(" \t\n")] == '[') {
    ASSIGN_OR_RETURN(const JsonNode list, ParseJson(parser, text, sheet.path));
    size_t number = 0;
    for (const JsonNode item : simdjson::dom::array(list)) {
      ++number;
      const Status status = AddRow(item, 1, sheet);
      if (!status.ok()) return At(fmt::format("{}: item {}", sheet.path.string(), number), status);
    }
    return OkStatus();
  }
  for (uint32_t line = 1; !text.empty(); ++line) {
    const std::string_view row = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(row.size() + 1, text.size()));
    if (row.find_first_not_of(" \t") == std::string_view::npos) continue;
    ASSIGN_OR_RETURN(const JsonNode node, ParseJson(parser, row, sheet.path, line));
    if (const Status status = AddRow(node, line, sheet); !status.ok()) {
      return At(sheet.Place(line), status);
    }
  }
  return OkStatus();
}

}  // namespace winnow
