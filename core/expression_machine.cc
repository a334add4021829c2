#include "core/expression_machine.h"

#include <absl/container/inlined_vector.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace winnow::expression {
namespace {

void AssignSlots(Node& node, std::span<const Slot> slots) {
  if (node.kind == Node::kName) {
    node.level = slots[node.number].level;
    node.number = slots[node.number].number;
  }
  for (Node& child : node.children) {
    AssignSlots(child, slots);
    node.level = std::max(node.level, child.level);
  }
}

// Caches fill when first needed, not when their names are set, so "and" and "or" still guard.
void AddCaches(Node& node, uint32_t& caches) {
  if (node.kind == Node::kComprehension) return;  // Its parts change with its own variables too.
  for (Node& child : node.children) {
    AddCaches(child, caches);
    if (child.level == node.level || child.children.empty()) continue;
    Node cached{
        .kind = Node::kCached, .link = child.link, .number = caches++, .level = child.level};
    cached.children.push_back(std::move(child));
    child = std::move(cached);
  }
}

}  // namespace

Node Hoist(const Tree& tree, std::span<const Slot> slots, uint32_t& caches) {
  Node root = tree.root;
  AssignSlots(root, slots);
  AddCaches(root, caches);
  return root;
}

Object Machine::Binary(const Node& node) {
  const Object left = Evaluate(node.children[0]);
  const Object right = Evaluate(node.children[1]);
  return Apply(node.op, left, right, heap_);
}

Object Machine::Other(const Node& node) {
  switch (node.kind) {
    case Node::kCached:
      caches_[node.number] = {versions_[node.level], Evaluate(node.children[0])};
      return caches_[node.number].value;
    case Node::kLocal:
      return locals_[node.number];
    case Node::kChain:
      return Chain(node);
    case Node::kAnd:
    case Node::kOr: {
      Object value{};
      for (const Node& child : node.children) {
        value = Evaluate(child);
        if (value.failed() || value.truth() == (node.kind == Node::kOr)) break;
      }
      return value;
    }
    case Node::kChoice: {
      const Object condition = Evaluate(node.children[0]);
      return condition.failed() ? condition : Evaluate(node.children[condition.truth() ? 1 : 2]);
    }
    case Node::kList:
    case Node::kTuple:
    case Node::kCall:
      return Gather(node);
    case Node::kComprehension:
      return Comprehension(node);
    default:
      return Unary(node);
  }
}

Object Machine::Chain(const Node& node) {
  Object left = Evaluate(node.children[0]);
  for (const Node& child : std::span(node.children).subspan(1)) {
    const Object right = Evaluate(child);
    const Object holds = Apply(child.link, left, right, heap_);
    if (holds.failed() || !holds.truth()) return holds;
    left = right;
  }
  return Object::Flag(true);
}

Object Machine::Unary(const Node& node) {
  const Object value = Evaluate(node.children[0]);
  if (value.failed()) return value;
  if (node.kind == Node::kNot) return Object::Flag(!value.truth());
  if (node.kind == Node::kInvert && value.is_integer()) return Object::Integer(~value.integer);
  if (node.kind != Node::kInvert && value.is_number()) {
    return Apply(Operator::kMultiply, value, Object::Integer(node.kind == Node::kPlus ? 1 : -1),
                 heap_);
  }
  return heap_.Error(fmt::format("a {} cannot follow a sign or '~'", value.type_name()));
}

Object Machine::Gather(const Node& node) {
  // min(a, b) and the like are common in constraints.
  if (node.kind == Node::kCall && node.children.size() == 2) {
    const std::array pair = {Evaluate(node.children[0]), Evaluate(node.children[1])};
    if (pair[0].failed() || pair[1].failed()) return pair[pair[0].failed() ? 0 : 1];
    return node.function->call(pair, heap_);
  }
  absl::InlinedVector<Object, 4> items;
  for (const Node& child : node.children) {
    if (items.emplace_back(Evaluate(child)).failed()) return items.back();
  }
  if (node.kind == Node::kCall) return node.function->call(items, heap_);
  return heap_.Sequence(node.kind == Node::kList ? Object::kList : Object::kTuple, items);
}

Object Machine::Comprehension(const Node& node) {
  std::vector<Object> items;
  const Object end = Clause(node.children[0], node.constant, items);
  return end.failed() ? end : heap_.Sequence(Object::kList, items);
}

Object Machine::Clause(const Node& node, Object stop_at, std::vector<Object>& items) {
  const bool is_item = node.kind != Node::kLoop && node.kind != Node::kFilter;
  const Object value = Evaluate(is_item ? node : node.children[0]);
  if (value.failed()) return value;
  if (is_item) {
    if (items.size() == Heap::kMaxItems) return Heap::TooLong();
    items.push_back(value);
    return Object::Flag(stop_at.kind != Object::kFlag || stop_at.truth() != value.truth());
  }
  const Node& body = node.children[1];
  if (node.kind == Node::kFilter) {
    return value.truth() ? Clause(body, stop_at, items) : Object::Flag(true);
  }
  if (!value.is_sequence()) {
    return heap_.Error(fmt::format("'for' needs a list, not a {}", value.type_name()));
  }
  if (locals_.size() <= node.number) locals_.resize(node.number + 1);
  for (uint64_t i = 0; i < value.length(); ++i) {
    if (!heap_.Spend(body.weight)) return Heap::TooMuchWork();
    locals_[node.number] = value[i];
    const Object goes_on = Clause(body, stop_at, items);
    if (goes_on.failed() || !goes_on.truth()) return goes_on;
  }
  return Object::Flag(true);
}

}  // namespace winnow::expression
