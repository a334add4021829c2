#include "process/shell_quote.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace winnow {
namespace {

bool IsPlain(char c) {
  return absl::ascii_isalnum(c) || std::string_view("_-+=.,/:@%").find(c) != std::string_view::npos;
}

std::string Quoted(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) {
    if (c == '\'') {
      quoted += "'\\''";
    } else {
      quoted += c;
    }
  }
  return quoted + "'";
}

}  // namespace

std::string ShellQuoteWord(std::string_view word) {
  // zsh expands a word that starts with '='.
  const bool plain = !word.empty() && word[0] != '=' && std::ranges::all_of(word, IsPlain);
  return plain ? std::string(word) : Quoted(word);
}

std::string ShellQuote(std::span<const std::string> argv) {
  if (argv.empty()) return "";
  // A bare first word with '=' would be an assignment.
  std::string line =
      argv[0].find('=') == std::string::npos ? ShellQuoteWord(argv[0]) : Quoted(argv[0]);
  for (const std::string& word : argv.subspan(1)) line.append(" ").append(ShellQuoteWord(word));
  return line;
}

}  // namespace winnow
