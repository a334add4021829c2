#include <algorithm>

#include "backends/json_text.h"
#include "backends/sheet.h"

namespace winnow {
namespace {

using Json = nlohmann::ordered_json;

Status AddRow(const Json& json, uint32_t line, Sheet& sheet) {
  if (!json.is_object() || json.empty()) {
    return BadInput("expected an object such as {{\"N\": 16}}, but found {:.40}", json.dump());
  }
  // So the lines that `winnow results` prints are cases too.
  const Json& row = json.contains("config") && json["config"].is_object() ? json["config"] : json;
  if (sheet.columns.empty()) {
    for (const auto& member : row.items()) sheet.columns.push_back({member.key()});
  }
  for (size_t column = 0; column < sheet.columns.size(); ++column) {
    const std::string& name = sheet.columns[column].name;
    const auto member = row.find(name);
    if (member == row.end()) return BadInput("'{}' is missing; the first row has it", name);
    std::optional<Value> value = ScalarOf(*member);
    if (!value) {
      return BadInput("'{}' is {:.40}; it must be a number, text, true or false", name,
                      member->dump());
    }
    sheet.Add(column, *std::move(value), line);
  }
  if (row.size() > sheet.columns.size()) {
    return BadInput("this row has a name that the first lacks; give every row the same names");
  }
  return OkStatus();
}

}  // namespace

Status ReadJsonRows(std::string_view text, Sheet& sheet) {
  if (text[text.find_first_not_of(" \t\n")] == '[') {
    ASSIGN_OR_RETURN(const Json list, ParseJson(text, sheet.path));
    for (size_t i = 0; i < list.size(); ++i) {
      const Status status = AddRow(list[i], 1, sheet);
      if (!status.ok()) return At(fmt::format("{}: item {}", sheet.path.string(), i + 1), status);
    }
    return OkStatus();
  }
  for (uint32_t line = 1; !text.empty(); ++line) {
    const std::string_view row = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(row.size() + 1, text.size()));
    if (row.find_first_not_of(" \t") == std::string_view::npos) continue;
    ASSIGN_OR_RETURN(const Json json, ParseJson(row, sheet.path, line));
    if (const Status status = AddRow(json, line, sheet); !status.ok()) {
      return At(sheet.Place(line), status);
    }
  }
  return OkStatus();
}

}  // namespace winnow
