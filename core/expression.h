// Expressions with Python's meaning. They can compute and nothing else, and docs/jobs.md lists
// their limits. Where Python's unbounded integers would pass 64 bits, the result is an error.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/series.h"
#include "core/status.h"
#include "core/value.h"

namespace winnow {

namespace expression {
struct Tree;
}

// Cheap to copy, and thread-safe. Every error is bad input, and quotes the expression.
class Expression {
 public:
  static StatusOr<Expression> Parse(std::string_view text);

  const std::string& text() const;
  // The names that need a value, in the order of their first use.
  const std::vector<std::string>& names() const;
  // Fails, suggesting the nearest, if it uses a name that is not among `known`.
  Status CheckNames(std::span<const std::string> known) const;

  // A name in `lists` stands for the whole list. If a name is bound twice, the first counts.
  StatusOr<Value> Evaluate(const Bindings& bindings, std::span<const Parameter> lists = {}) const;
  // A float is accepted if it is whole, so that "N / 4" works wherever it is exact.
  StatusOr<int64_t> EvaluateInteger(const Bindings& bindings) const;
  StatusOr<double> EvaluateNumber(const Bindings& bindings) const;
  // Python's truth value.
  StatusOr<bool> EvaluateTruth(const Bindings& bindings) const;
  // The items of a list, tuple or range. A single value gives a series of one.
  StatusOr<Series> EvaluateList(const Bindings& bindings) const;

  const expression::Tree& tree() const { return *tree_; }

 private:
  explicit Expression(std::shared_ptr<const expression::Tree> tree) : tree_(std::move(tree)) {}

  std::shared_ptr<const expression::Tree> tree_;
};

// Whether an expression could use `text` as a name.
bool IsName(std::string_view text);

}  // namespace winnow
