#include "backends/json_text.h"

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

namespace winnow {
namespace {

// Copying or printing a value recurses. The parser's own callback could tell the depth, but it
// makes a list of objects take quadratic time.
constexpr size_t kMaxDepth = 64;
// Each key of an ordered object is compared with all before it.
constexpr size_t kMaxKeys = 10'000;

Status CheckLimits(std::string_view text) {
  std::vector<size_t> keys;  // Of each bracket that is open.
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted) {
      if (c == '\\') ++i;
    } else if (c == '/') {
      const bool block = text.substr(i, 2) == "/*";
      i = block ? text.find("*/", i + 2) : text.find_first_of("\r\n", i);
      if (i == text.npos) break;
      if (block) ++i;
    } else if (c == '[' || c == '{') {
      if (keys.size() == kMaxDepth) return BadInput("this JSON is nested over {} deep", kMaxDepth);
      keys.push_back(0);
    } else if ((c == ']' || c == '}') && !keys.empty()) {
      keys.pop_back();
    } else if (c == ':' && !keys.empty() && ++keys.back() > kMaxKeys) {
      return BadInput("an object in this JSON has over {} keys", kMaxKeys);
    }
  }
  return OkStatus();
}

}  // namespace

StatusOr<nlohmann::ordered_json> ParseJson(std::string_view text, const Path& path,
                                           size_t first_line) {
  using Json = nlohmann::ordered_json;
  if (const Status status = CheckLimits(text); !status.ok()) {
    return At(fmt::format("{}:{}", path.string(), first_line), status);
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
