#include "core/expression.h"

#include <algorithm>
#include <cmath>

#include "core/expression_machine.h"
#include "core/expression_tokens.h"
#include "core/suggestion.h"

namespace winnow {
namespace {

using expression::Object;

Status Quoting(std::string_view text, const Status& status) {
  constexpr size_t kMostQuoted = 200;
  return At(
      fmt::format("in \"{:.{}}{}\"", text, kMostQuoted, text.size() > kMostQuoted ? "..." : ""),
      status);
}

// Evaluates, and lets `convert` see the result while its memory lasts.
template <typename T, typename Convert>
StatusOr<T> Run(const expression::Tree& tree, const Bindings& bindings,
                std::span<const Parameter> lists, Convert convert) {
  expression::Machine machine(tree.names.size(), 0, 0);
  expression::Heap list_heap;
  for (uint32_t slot = 0; slot < tree.names.size(); ++slot) {
    const std::string& name = tree.names[slot];
    const auto list = std::ranges::find(lists, name, &Parameter::name);
    const auto binding = std::ranges::find(bindings, name, &Binding::name);
    if (list != lists.end() && list->values.range() != nullptr) {
      machine.Set({slot}, list_heap.Range(*list->values.range()));
    } else if (list != lists.end()) {
      std::vector<Object> items;
      for (const Value& value : *list->values.list()) items.push_back(Object::Of(value));
      machine.Set({slot}, list_heap.Sequence(Object::kList, items));
    } else if (binding != bindings.end()) {
      machine.Set({slot}, Object::Of(binding->value));
    } else {
      return Quoting(tree.text, BadInput("'{}' has no value here", name));
    }
  }
  const Object object = machine.Run(tree.root);
  StatusOr<T> result = object.failed() ? BadInput("{}", object.text()) : convert(object);
  if (result.ok()) return result;
  return Quoting(tree.text, result.status());
}

Status Wrong(Object object, std::string_view wanted) {
  if (!object.is_scalar()) return BadInput("it gives a {}, not {}", object.type_name(), wanted);
  return BadInput("it gives the {} {:.40}, not {}", object.type_name(), ToString(object.ToValue()),
                  wanted);
}

StatusOr<Value> ToValue(Object object) {
  if (!object.is_scalar()) return Wrong(object, "a single value");
  return object.ToValue();
}

StatusOr<Series> ToSeries(Object object) {
  constexpr uint64_t kMaxTextBytes = 64 << 20;
  if (object.kind == Object::kRange) return Series(*object.range);
  if (object.is_scalar()) return Series(std::vector<Value>{object.ToValue()});
  std::vector<Value> values;
  uint64_t text_bytes = 0;
  for (const Object& item : std::span(object.items, object.size)) {
    if (!item.is_scalar()) {
      return BadInput("an item is a {}; each must be a number or text", item.type_name());
    }
    text_bytes += item.size;
    if (text_bytes > kMaxTextBytes) return BadInput("it gives over 64 MiB of text");
    values.push_back(item.ToValue());
  }
  return Series(std::move(values));
}

}  // namespace

StatusOr<Expression> Expression::Parse(std::string_view text) {
  auto tree = expression::Parse(text);
  if (!tree.ok()) return Quoting(text, tree.status());
  return Expression(*std::move(tree));
}

const std::string& Expression::text() const { return tree_->text; }

const std::vector<std::string>& Expression::names() const { return tree_->names; }

Status Expression::CheckNames(std::span<const std::string> known) const {
  for (const std::string& name : names()) {
    if (std::ranges::find(known, name) != known.end()) continue;
    const std::string remedy = name == "true"    ? "write True"
                               : name == "false" ? "write False"
                                                 : Suggestion(name, known);
    return Quoting(text(), BadInput("unknown name '{:.100}'; {}", name, remedy));
  }
  return OkStatus();
}

StatusOr<Value> Expression::Evaluate(const Bindings& bindings,
                                     std::span<const Parameter> lists) const {
  return Run<Value>(*tree_, bindings, lists, ToValue);
}

StatusOr<int64_t> Expression::EvaluateInteger(const Bindings& bindings) const {
  return Run<int64_t>(*tree_, bindings, {}, [](Object object) -> StatusOr<int64_t> {
    if (object.is_integer()) return object.integer;
    if (object.kind == Object::kReal && std::trunc(object.real) == object.real &&
        std::abs(object.real) <= 0x1p53) {
      return static_cast<int64_t>(object.real);
    }
    return Wrong(object, "an integer (use // or ceil() to divide)");
  });
}

StatusOr<double> Expression::EvaluateNumber(const Bindings& bindings) const {
  return Run<double>(*tree_, bindings, {}, [](Object object) -> StatusOr<double> {
    if (!object.is_number()) return Wrong(object, "a number");
    return object.number();
  });
}

StatusOr<bool> Expression::EvaluateTruth(const Bindings& bindings) const {
  return Run<bool>(*tree_, bindings, {},
                   [](Object object) -> StatusOr<bool> { return object.truth(); });
}

StatusOr<Series> Expression::EvaluateList(const Bindings& bindings) const {
  return Run<Series>(*tree_, bindings, {}, ToSeries);
}

bool IsName(std::string_view text) {
  if (text.empty()) return false;
  const StatusOr<expression::Token> token = expression::FirstToken(text);
  return token.ok() && token->kind == expression::Token::kName && token->text == text;
}

}  // namespace winnow
