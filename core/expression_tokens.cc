#include "core/expression_tokens.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

namespace winnow::expression {
namespace {

constexpr std::array<std::string_view, 10> kKeywords = {"and",  "or",  "not", "in",     "if",
                                                        "else", "for", "is",  "lambda", "None"};
// "&&" and "||" are here to be explained, and "=" and "!" likewise.
constexpr std::array<std::string_view, 10> kPairs = {
    "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};

bool InWord(char c) { return absl::ascii_isalnum(c) || c == '_'; }

size_t WordLength(std::string_view text) {
  return std::ranges::find_if_not(text, InWord) - text.begin();
}

template <typename T, typename... Base>
StatusOr<Token> Convert(std::string_view text, const std::string& digits, Base... base) {
  T value{};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, base...);
  if (error == std::errc::result_out_of_range) return BadInput("{:.40} is out of range", text);
  if (error != std::errc() || stop != end) return BadInput("'{:.40}' is not a number", text);
  return Token{Token::kLiteral, text, value};
}

StatusOr<Token> Number(std::string_view rest) {
  const char prefix = rest.size() > 1 && rest[0] == '0' ? absl::ascii_tolower(rest[1]) : '\0';
  const int base = prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 10;
  size_t length = WordLength(rest);
  if (rest.substr(length).starts_with('.')) length += 1 + WordLength(rest.substr(length + 1));
  if (base == 10 && absl::ascii_tolower(rest[length - 1]) == 'e' &&
      rest.find_first_of("+-", length) == length) {
    length += 1 + WordLength(rest.substr(length + 1));
  }
  const std::string_view text = rest.substr(0, length);
  std::string digits(text.substr(base == 10 ? 0 : 2));
  std::erase(digits, '_');
  if (base != 10) return Convert<int64_t>(text, digits, base);
  if (digits.find_first_of(".eE") != std::string::npos) return Convert<double>(text, digits);
  if (digits[0] == '0' && digits.find_first_not_of('0') != std::string::npos) {
    return BadInput("'{:.40}' begins with a zero; leave that out, or write 0o for octal", text);
  }
  return Convert<int64_t>(text, digits, base);
}

StatusOr<Token> Quoted(std::string_view rest) {
  size_t end = 1;
  while (end < rest.size() && rest[end] != rest[0]) end += rest[end] == '\\' ? 2 : 1;
  if (end >= rest.size()) return BadInput("the quote {} is never closed", rest[0]);
  std::string value;
  if (!absl::CUnescape(std::string(rest.substr(1, end - 1)), &value)) {
    return BadInput("{:.40} has an unknown escape; write \\\\ for a backslash",
                    rest.substr(0, end + 1));
  }
  return Token{Token::kLiteral, rest.substr(0, end + 1), std::move(value)};
}

}  // namespace

StatusOr<Token> FirstToken(std::string_view rest) {
  const char first = rest[0];
  if (absl::ascii_isdigit(first) ||
      (first == '.' && rest.size() > 1 && absl::ascii_isdigit(rest[1]))) {
    return Number(rest);
  }
  if (first == '"' || first == '\'') return Quoted(rest);
  if (InWord(first)) {
    const std::string_view word = rest.substr(0, WordLength(rest));
    if (word == "True" || word == "False") return Token{Token::kLiteral, word, word == "True"};
    return Token{std::ranges::count(kKeywords, word) > 0 ? Token::kSymbol : Token::kName, word};
  }
  if (!absl::ascii_isgraph(first)) {
    return BadInput("the character at '{:.8}' is not plain ASCII; retype it", rest);
  }
  return Token{Token::kSymbol,
               rest.substr(0, std::ranges::count(kPairs, rest.substr(0, 2)) > 0 ? 2 : 1)};
}

StatusOr<std::vector<Token>> Tokenize(std::string_view text) {
  std::vector<Token> tokens;
  while (!text.empty()) {
    if (absl::ascii_isspace(text[0])) {
      text.remove_prefix(1);
    } else if (text[0] == '#') {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
    } else {
      ASSIGN_OR_RETURN(Token token, FirstToken(text));
      text.remove_prefix(token.text.size());
      tokens.push_back(std::move(token));
    }
  }
  tokens.push_back({Token::kEnd, text});
  return tokens;
}

}  // namespace winnow::expression
