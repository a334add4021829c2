#include "backends/db_update.h"

#include <map>

#include "backends/db_json.h"
#include "backends/json_text.h"

namespace winnow {
namespace {

using Node = nlohmann::ordered_json;

// What a row has from the top of its file, unless it says otherwise.
constexpr const char* kInherited[] = {"backend", "subject", "job", "tuned", "toolchain"};

std::string Dump(const Node& node) {
  return node.dump(-1, ' ', false, Node::error_handler_t::replace);
}

Node Member(const Node& row, const Node& top, const char* key) {
  return row.value(key, top.value(key, Node("")));
}

std::string KeyOf(const Node& row, const Node& top) {
  Node key = Node::array();
  for (const char* name : {"subject", "problem", "device_class"}) {
    key.push_back(Member(row, top, name));
  }
  return Dump(key);
}

bool HasWinner(const Node& row) { return row.contains("winner") && !row["winner"].is_null(); }

}  // namespace

StatusOr<size_t> KeepJsonRows(std::string_view old, const Path& path, std::string& text) {
  if (old.find("\"winnow-tuning-db\"") == old.npos) return 0;
  RETURN_IF_ERROR(ParseDbJson(old, path).status());
  ASSIGN_OR_RETURN(Node before, ParseJson(old, path));
  ASSIGN_OR_RETURN(Node top, ParseJson(text, path));
  if (!top.contains("format")) {
    return BadInput("{} is a tuning DB, and this job is no tune", path.string());
  }
  Node rows = std::move(top["problems"]);
  top.erase("problems");
  std::map<std::string, size_t> places;
  for (size_t at = 0; at < rows.size(); ++at) places.emplace(KeyOf(rows[at], top), at);

  size_t kept = 0;
  for (Node& row : before["problems"]) {
    if (!HasWinner(row)) continue;
    const auto place = places.find(KeyOf(row, before));
    if (place != places.end() && HasWinner(rows[place->second])) continue;
    for (const char* key : kInherited) {
      Node value = Member(row, before, key);
      if (value != Node("") || top.contains(key)) row[key] = std::move(value);
    }
    rows[place != places.end() ? place->second : rows.size()] = std::move(row);
    ++kept;
  }
  if (kept == 0) return 0;

  text = Dump(top);
  text.back() = ',';
  text += "\"problems\":[\n";
  for (const Node& row : rows) text += Dump(row) + (&row == &rows.back() ? "\n" : ",\n");
  text += "]}\n";
  return kept;
}

}  // namespace winnow
