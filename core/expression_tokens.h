#pragma once

#include <string_view>
#include <vector>

#include "core/status.h"
#include "core/value.h"

namespace winnow::expression {

struct Token {
  enum Kind { kLiteral, kName, kSymbol, kEnd };  // Keywords are symbols.

  Kind kind = kEnd;
  std::string_view text;  // Within the expression.
  Value value;            // Of a literal.
};

// `rest` is not empty, and the token starts at its first character.
StatusOr<Token> FirstToken(std::string_view rest);

// The last token is a kEnd.
StatusOr<std::vector<Token>> Tokenize(std::string_view text);

}  // namespace winnow::expression
