#include "backends/db_update.h"

#include <fmt/format.h>

#include <map>
#include <utility>
#include <vector>

#include "backends/db_json.h"
#include "backends/json_text.h"

namespace winnow {
namespace {

// What a row has from the top of its file, unless it says otherwise.
constexpr const char* kInherited[] = {"backend", "subject", "job", "tuned", "toolchain"};

// A row's own member or else its file's, as JSON.
std::string Member(JsonNode row, JsonNode top, const char* key) {
  JsonNode value;
  const bool found =
      row[key].get(value) == simdjson::SUCCESS || top[key].get(value) == simdjson::SUCCESS;
  return found ? simdjson::minify(value) : "\"\"";
}

std::string KeyOf(JsonNode row, JsonNode top) {
  return Member(row, top, "subject") + Member(row, top, "problem") +
         Member(row, top, "device_class");
}

bool Has(JsonNode node, const char* key) { return node[key].error() == simdjson::SUCCESS; }

bool HasWinner(JsonNode row) { return row["winner"].is_object(); }

// A row of the file `before`, as it must stand in the file `top`.
std::string Moved(JsonNode row, JsonNode before, JsonNode top) {
  std::string text = simdjson::minify(row);
  for (const char* key : kInherited) {
    if (Has(row, key) || !(Has(before, key) || Has(top, key))) continue;
    text.insert(text.size() - 1, fmt::format(",\"{}\":{}", key, Member(row, before, key)));
  }
  return text;
}

}  // namespace

StatusOr<size_t> KeepJsonRows(std::string_view old, const Path& path, std::string& text) {
  if (old.find("\"winnow-tuning-db\"") == old.npos) return 0;
  RETURN_IF_ERROR(ParseDbJson(old, path).status());
  JsonParser parsers[2];
  ASSIGN_OR_RETURN(const JsonNode before, ParseJson(parsers[0], old, path));
  ASSIGN_OR_RETURN(const JsonNode top, ParseJson(parsers[1], text, path));
  if (!Has(top, "format")) {
    return BadInput("{} is a tuning DB, and this job is no tune", path.string());
  }
  std::vector<std::string> rows;
  std::map<std::string, std::pair<size_t, JsonNode>> places;
  for (const JsonNode row : simdjson::dom::array(top["problems"])) {
    places.try_emplace(KeyOf(row, top), rows.size(), row);
    rows.push_back(simdjson::minify(row));
  }

  size_t kept = 0;
  for (const JsonNode row : simdjson::dom::array(before["problems"])) {
    if (!HasWinner(row)) continue;
    const auto place = places.find(KeyOf(row, before));
    if (place != places.end() && HasWinner(place->second.second)) continue;
    (place != places.end() ? rows[place->second.first] : rows.emplace_back()) =
        Moved(row, before, top);
    ++kept;
  }
  if (kept == 0) return 0;

  text = "{";
  for (const auto member : simdjson::dom::object(top)) {
    if (member.key != "problems")
      text += fmt::format("\"{}\":{},", member.key, simdjson::minify(member.value));
  }
  text += fmt::format("\"problems\":[\n{}\n]}}\n", fmt::join(rows, ",\n"));
  return kept;
}

}  // namespace winnow
