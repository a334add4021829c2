// The only functions that an expression can call.
#pragma once

#include <span>
#include <string_view>

#include "core/expression_object.h"

namespace winnow::expression {

using Arguments = std::span<const Object>;

struct Function {
  // Those of Python's math module have the prefix "math.", which callers may leave out.
  std::string_view name;
  size_t least;  // Arguments.
  size_t most;
  // No argument is an error.
  Object (*call)(Arguments, Heap&);
};

std::span<const Function> Functions();

}  // namespace winnow::expression
