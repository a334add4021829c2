#include "backends/parameters.h"

#include <algorithm>
#include <iterator>

#include "core/expression.h"
#include "core/expression_tree.h"
#include "proto/convert.h"

namespace winnow {
namespace {

// The sizes of all but the last were cached when they were added.
Status CheckRoom(const pb::Space& space) {
  constexpr uint64_t kMaxListed = 10'000'000;
  constexpr uint64_t kMaxBytes = 128 << 20;
  space.parameters().rbegin()->ByteSizeLong();
  uint64_t listed = 0;
  uint64_t bytes = 0;
  for (const pb::Parameter& parameter : space.parameters()) {
    listed += parameter.values_size();
    bytes += parameter.GetCachedSize();
  }
  if (listed <= kMaxListed && bytes <= kMaxBytes) return OkStatus();
  return BadInput("the parameters list over {} values or {} MiB; give long series as a range()",
                  kMaxListed, kMaxBytes >> 20);
}

}  // namespace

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
    const Value& value = (*values.list())[i];
    if (const auto* text = std::get_if<std::string>(&value);
        text && text->find('\0') != text->npos) {
      return BadInput("a value of '{}' holds a NUL character; remove it", name);
    }
    if (values.Find(value) == i) *parameter.add_values() = ToProto(value);
  }
  return CheckRoom(job.space());
}

Status AddConstraint(const std::string& text, pb::Job& job) {
  constexpr int kMaxConstraints = 1000;
  if (job.space().constraints_size() == kMaxConstraints) {
    return BadInput("a job can have at most {} constraints", kMaxConstraints);
  }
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
  ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(job));
  const uint64_t effort = std::max<uint64_t>((1 << 20) / spaces.size(), 1 << 12);
  std::vector<Bindings> configs;
  for (size_t problem = 0; problem < spaces.size(); ++problem) {
    std::vector<Index> found;
    RETURN_IF_ERROR(spaces[problem].Walk(0, 1, effort, found).status());
    if (found.empty()) continue;
    Bindings& config = configs.emplace_back(spaces[problem].ConfigAt(found[0]));
    std::ranges::move(FromProto(job.problems(problem).variables()), std::back_inserter(config));
  }
  return configs;
}

}  // namespace winnow
