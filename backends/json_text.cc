#include "backends/json_text.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

namespace winnow {

StatusOr<JsonNode> ParseJson(JsonParser& parser, std::string_view text, const Path& path,
                             size_t first_line) {
  JsonNode root;
  const simdjson::error_code failure = parser.parse(text.data(), text.size()).get(root);
  if (failure == simdjson::SUCCESS) return root;
  if (failure == simdjson::MEMALLOC) return Broken("{}: out of memory", path.string());

  // simdjson does not say where a mistake is, or what it expected there. nlohmann does.
  std::string cause = simdjson::error_message(failure);
  const auto keep_nothing = [&](size_t depth, auto /*event*/, const auto& /*value*/) {
    if (depth < parser.max_depth()) return false;
    throw std::length_error(fmt::format("it is nested over {} deep", depth - 1));
  };
  try {
    std::ignore = nlohmann::json::parse(text, keep_nothing);
  } catch (const nlohmann::json::parse_error& error) {
    first_line += std::ranges::count(text.substr(0, error.byte - 1), '\n');
    cause = error.what();
    cause.erase(0, cause.find(": ") + 2);
  } catch (const std::exception& error) {
    cause = error.what();
  }
  return BadInput("{}:{}: this is not valid JSON: {:.200}", path.string(), first_line, cause);
}

std::optional<Value> ScalarOf(JsonNode node) {
  using enum simdjson::dom::element_type;
  if (node.type() == BOOL) return node.get_bool().value();
  if (node.type() == INT64) return node.get_int64().value();
  if (node.type() == DOUBLE) return node.get_double().value();
  if (node.type() != STRING) return {};
  const std::string_view text = node.get_string();
  if (text.find('\0') != text.npos) return {};
  return std::string(text);
}

}  // namespace winnow
