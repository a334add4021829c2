// Makes any bytes, UTF-8 or not, safe for where they are going.
#pragma once

#include <string>
#include <string_view>

namespace winnow {

// One line of valid UTF-8 that a terminal only displays. Control characters, those that reorder
// text and bytes that are not UTF-8 become \n, \t, \r or \xNN.
std::string Printable(std::string_view text);
bool IsPrintable(std::string_view text);

// The same for each line of a program's output, each after `prefix` and ending in a newline.
std::string PrintableLines(std::string_view text, std::string_view prefix);

// Printable, and cut to about `max_bytes` between characters, with "..." if it was.
std::string Clipped(std::string_view text, size_t max_bytes);

inline std::string_view LastBytes(std::string_view text, size_t most) {
  return text.size() <= most ? text : text.substr(text.size() - most);
}

// With its quotes. A byte that is not UTF-8 becomes U+FFFD.
void AppendJsonString(std::string_view text, std::string& out);

}  // namespace winnow
