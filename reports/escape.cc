#include "reports/escape.h"

#include <fmt/format.h>

#include <algorithm>
#include <locale>
#include <optional>

namespace winnow {
namespace {

struct Character {
  std::string_view bytes;
  std::optional<char32_t> code;  // Nothing for a byte that is not UTF-8.
};

// Takes the first character off `text`, which is not empty.
Character TakeCharacter(std::string_view& text) {
  static const auto& utf8 =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const auto* begin = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* next = begin;
  char32_t code = 0;
  char32_t* stored = &code;
  std::mbstate_t state{};
  utf8.in(state, begin, begin + text.size(), next, &code, &code + 1, stored);
  const bool valid = stored != &code && (code < 0xD800 || code > 0xDFFF);
  const Character character{text.substr(0, valid ? next - begin : 1),
                            valid ? std::optional(code) : std::nullopt};
  text.remove_prefix(character.bytes.size());
  return character;
}

bool IsPlain(char c) { return c >= ' ' && c <= '~'; }

// Controls, line separators, marks that reorder text, and the two that XML forbids.
bool IsHidden(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xFFFE || code == 0xFFFF;
}

// Empty if the character has none.
std::string_view ShortEscape(char c) {
  return c == '\n' ? "\\n" : c == '\t' ? "\\t" : c == '\r' ? "\\r" : "";
}

void AppendPrintable(const Character& character, std::string& out) {
  if (character.code && !IsHidden(*character.code)) {
    out += character.bytes;
  } else if (const std::string_view escape = ShortEscape(character.bytes[0]); !escape.empty()) {
    out += escape;
  } else {
    for (const unsigned char byte : character.bytes) out += fmt::format("\\x{:02x}", byte);
  }
}

}  // namespace

std::string Printable(std::string_view text) { return Clipped(text, std::string::npos); }

bool IsPrintable(std::string_view text) { return Printable(text).size() == text.size(); }

std::string PrintableLines(std::string_view text, std::string_view prefix) {
  std::string out;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    out += prefix;
    while (!line.empty()) {
      const Character character = TakeCharacter(line);
      if (character.code == U'\t') {
        out += '\t';
      } else {
        AppendPrintable(character, out);
      }
    }
    out += '\n';
  }
  return out;
}

std::string Clipped(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes && std::ranges::all_of(text, IsPlain)) return std::string(text);
  std::string out;
  while (!text.empty() && out.size() < max_bytes) AppendPrintable(TakeCharacter(text), out);
  if (!text.empty()) out += "...";
  return out;
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  for (;;) {
    const size_t plain =
        std::ranges::find_if(text, [](char c) { return !IsPlain(c) || c == '"' || c == '\\'; }) -
        text.begin();
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    const auto [bytes, code] = TakeCharacter(text);
    if (IsPlain(bytes[0])) {
      out.append("\\").append(bytes);
    } else if (const std::string_view escape = ShortEscape(bytes[0]); !escape.empty()) {
      out += escape;
    } else if (code && !IsHidden(*code)) {
      out += bytes;
    } else {
      out += fmt::format("\\u{:04x}", static_cast<uint32_t>(code.value_or(0xFFFD)));
    }
  }
  out += '"';
}

}  // namespace winnow
