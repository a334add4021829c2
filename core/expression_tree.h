// An expression as parsed.
#pragma once

#include <cstdint>
#include <forward_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/expression_functions.h"
#include "core/expression_object.h"
#include "core/expression_operators.h"
#include "core/status.h"

namespace winnow::expression {

struct Node {
  enum Kind : uint8_t {
    kConstant,
    kName,    // The value in slot `number`.
    kCached,  // The child, kept in cache `number` until a name of `level` changes.
    kBinary,
    kLocal,  // The variable of the loop `number`.
    kChain,  // a < b <= c. Each child after the first has its comparison in `link`.
    kAnd,
    kOr,
    kNot,
    kNegate,
    kPlus,
    kInvert,
    kChoice,  // Condition, then, else.
    kList,
    kTuple,
    kCall,
    // The one child is a kLoop. It stops after the first item whose truth is `constant`, if that is
    // a bool, as a generator under any() or all() does.
    kComprehension,
    kLoop,    // A sequence, and what to do for each item: a kLoop, a kFilter or the item to add.
    kFilter,  // A condition, and what to do if it holds.
  };

  Kind kind = kConstant;
  Operator op{};
  Operator link{};
  uint32_t number = 0;
  uint32_t level = 0;
  uint32_t height = 1;
  uint32_t weight = 1;  // The nodes in this subtree.
  Object constant{};
  const Function* function = nullptr;
  std::vector<Node> children;
};

struct Tree {
  std::string text;
  std::vector<std::string> names;           // By slot.
  std::forward_list<std::string> literals;  // What text constants point to.
  Node root;
};

// The error does not quote the text.
StatusOr<std::shared_ptr<const Tree>> Parse(std::string_view text);

}  // namespace winnow::expression
