#include "backends/parameters.h"

#include <algorithm>
#include <iterator>

#include "core/expression.h"
#include "core/expression_tree.h"
#include "proto/convert.h"

namespace winnow {

StatusOr<Series> ListValues(const std::string& expression) {
  ASSIGN_OR_RETURN(const Expression parsed, Expression::Parse(expression));
  if (!parsed.names().empty()) {
    return BadInput(
        "'{0}' means nothing here. Values cannot depend on other names: use a constraint for that. "
        "If it is text, put it in a list, as in ['{0}']",
        parsed.names()[0]);
  }
  return parsed.EvaluateList({});
}

Status AddParameter(const std::string& name, const Series& values, pb::Job& job) {
  constexpr int kMaxParameters = 1000;
  if (!IsName(name)) {
    return BadInput("'{:.60}' cannot name a parameter; use letters, digits and '_', and no keyword",
                    name);
  }
  if (values.size() == 0) return BadInput("'{}' has no values; give it at least one", name);
  if (job.space().parameters_size() == kMaxParameters) {
    return BadInput("a job can have at most {} parameters", kMaxParameters);
  }
  pb::Parameter& parameter = *job.mutable_space()->add_parameters();
  if (values.range() != nullptr) {
    parameter = ToProto(Parameter{name, values});
    return OkStatus();
  }
  parameter.set_name(name);
  for (uint64_t i = 0; i < values.size(); ++i) {
    if (values.Find(values[i]) == i) *parameter.add_values() = ToProto(values[i]);
  }
  return OkStatus();
}

Status AddConstraint(const std::string& text, pb::Job& job) {
  ASSIGN_OR_RETURN(const Expression expression, Expression::Parse(text));
  RETURN_IF_ERROR(expression.CheckNames(AllNames(job)));
  // A list is true whenever it has items, so this would allow everything.
  const auto kind = expression.tree().root.kind;
  if (kind == expression::Node::kTuple || kind == expression::Node::kList ||
      kind == expression::Node::kComprehension) {
    return BadInput("\"{:.200}\" is a list, not a condition; join its parts with 'and' or all()",
                    text);
  }
  job.mutable_space()->add_constraints(text);
  return OkStatus();
}

StatusOr<std::vector<Bindings>> FirstConfigs(const pb::Job& job) {
  constexpr uint64_t kEffort = 1 << 20;
  ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(job));
  std::vector<Bindings> configs;
  for (size_t problem = 0; problem < spaces.size(); ++problem) {
    std::vector<Index> found;
    RETURN_IF_ERROR(spaces[problem].Walk(0, 1, kEffort / spaces.size(), found).status());
    if (found.empty()) continue;
    Bindings& config = configs.emplace_back(spaces[problem].ConfigAt(found[0]));
    std::ranges::move(FromProto(job.problems(problem).variables()), std::back_inserter(config));
  }
  return configs;
}

}  // namespace winnow
