#include "backends/text_file.h"

#include <absl/strings/str_replace.h>
#include <iconv.h>
#include <simdjson.h>

#include <algorithm>

namespace winnow {
namespace {

// Converts as much as is valid in `encoding`, and says whether that was all.
bool ToUtf8(const char* encoding, std::string& text) {
  std::string converted(text.size() + text.size() / 2, '\0');
  char* in = text.data();
  char* out = converted.data();
  size_t in_left = text.size();
  size_t out_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  converted.resize(converted.size() - out_left);
  text = std::move(converted);
  return in_left == 0;
}

}  // namespace

StatusOr<std::string> ReadTextFile(const Path& path, uint64_t max_bytes) {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(path, max_bytes));
  return DecodeText(std::move(bytes), path);
}

StatusOr<std::string> DecodeText(std::string text, const Path& path) {
  const bool wide = text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
  const bool whole = simdjson::validate_utf8(text) || ToUtf8(wide ? "UTF-16" : "UTF-8", text);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  absl::StrReplaceAll({{"\r\n", "\n"}, {"\r", "\n"}}, &text);

  const size_t valid = std::min(text.find('\0'), text.size());
  if (whole && valid == text.size()) return text;
  return BadInput("{}:{}: this is not UTF-8 text; save the file as UTF-8", path.string(),
                  1 + std::count(text.begin(), text.begin() + valid, '\n'));
}

}  // namespace winnow
