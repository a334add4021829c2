// Evaluates parsed expressions. Names were made slots beforehand, so nothing is looked up.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/expression_object.h"
#include "core/expression_tree.h"

namespace winnow::expression {

// Where a name's value will be, for an expression that is evaluated in nested loops. `level` is
// the depth of the loop that sets it, and 0 if it never changes.
struct Slot {
  uint32_t number = 0;
  uint32_t level = 0;
};

// A copy of the tree's root whose names are in `slots`, and in which each part is computed only
// when a name that it uses has changed. Its `level` is that of its deepest name. It points into
// `tree`. `caches` counts the caches that all the expressions of one machine need.
Node Hoist(const Tree& tree, std::span<const Slot> slots, uint32_t& caches);

// One thread at a time uses it.
class Machine {
 public:
  Machine(size_t slots, size_t levels, size_t caches)
      : slots_(slots), versions_(levels + 1, 1), caches_(caches) {}

  // After setting a slot, set one of every deeper level before evaluating what uses that level.
  void Set(Slot slot, Object value) {
    slots_[slot.number] = value;
    ++versions_[slot.level];
  }

  // The result may point to memory that the next call frees.
  Object Run(const Node& root) {
    if (heap_.Begin()) {
      for (uint64_t& version : versions_) ++version;
    }
    return Evaluate(root);
  }
  // What the last Run spent on the items of lists and text.
  uint64_t steps() const { return heap_.steps(); }

 private:
  struct Cache {
    uint64_t version = 0;
    Object value{};
  };

  [[gnu::always_inline]] Object Evaluate(const Node& node) {
    if (node.kind == Node::kBinary) return Binary(node);
    if (node.kind == Node::kName) return slots_[node.number];
    if (node.kind == Node::kConstant) return node.constant;
    if (node.kind == Node::kCached && caches_[node.number].version == versions_[node.level]) {
      return caches_[node.number].value;
    }
    return Other(node);
  }
  Object Binary(const Node& node);
  Object Other(const Node& node);
  Object Chain(const Node& node);
  Object Unary(const Node& node);
  Object Gather(const Node& node);
  Object Comprehension(const Node& node);
  // Returns an error, or whether the comprehension goes on.
  Object Clause(const Node& node, Object stop_at, std::vector<Object>& items);

  std::vector<Object> slots_;
  std::vector<uint64_t> versions_;  // By level.
  std::vector<Cache> caches_;
  std::vector<Object> locals_;
  Heap heap_;
};

}  // namespace winnow::expression
