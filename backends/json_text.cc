#include "backends/json_text.h"

#include <algorithm>
#include <limits>
#include <string>

namespace winnow {
namespace {

// Copying or printing a value recurses. The parser's own callback could tell the depth, but it
// makes a list of objects take quadratic time.
constexpr int kMaxDepth = 64;

bool TooDeep(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size() && depth <= kMaxDepth; ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '"' || text[i] == '\n') {
      quoted = !quoted && text[i] == '"';
    } else if (!quoted) {
      depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
    }
  }
  return depth > kMaxDepth;
}

}  // namespace

StatusOr<nlohmann::ordered_json> ParseJson(std::string_view text, const Path& path,
                                           size_t first_line) {
  using Json = nlohmann::ordered_json;
  if (TooDeep(text)) {
    return BadInput("{}:{}: this JSON is nested over {} deep", path.string(), first_line,
                    kMaxDepth);
  }
  try {
    return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::parse_error& error) {
    const std::string_view what = error.what();
    return BadInput("{}:{}: this is not valid JSON: {:.200}", path.string(),
                    first_line + std::ranges::count(text.substr(0, error.byte - 1), '\n'),
                    what.substr(what.find(": ") + 2));
  } catch (const std::exception& error) {
    return BadInput("{}:{}: this JSON cannot be used: {:.200}", path.string(), first_line,
                    error.what());
  }
}

std::optional<Value> ScalarOf(const nlohmann::ordered_json& json) {
  constexpr uint64_t kLargest = std::numeric_limits<int64_t>::max();
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_float()) return json.get<double>();
  if (json.is_number_unsigned() && json.get<uint64_t>() > kLargest) return {};
  if (json.is_number()) return json.get<int64_t>();
  if (!json.is_string()) return {};
  std::string text = json.get<std::string>();
  if (text.find('\0') != std::string::npos) return {};
  return text;
}

}  // namespace winnow
