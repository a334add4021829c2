#include "proto/convert.h"

#include <utility>

namespace winnow {

pb::Value ToProto(const Value& value) {
  pb::Value message;
  if (const auto* integer = std::get_if<int64_t>(&value)) message.set_integer(*integer);
  if (const auto* real = std::get_if<double>(&value)) message.set_real(*real);
  if (const auto* flag = std::get_if<bool>(&value)) message.set_flag(*flag);
  if (const auto* text = std::get_if<std::string>(&value)) message.set_text(*text);
  return message;
}

BindingsProto ToProto(const Bindings& bindings) {
  BindingsProto messages;
  for (const Binding& binding : bindings) {
    pb::Binding& message = *messages.Add();
    message.set_name(binding.name);
    *message.mutable_value() = ToProto(binding.value);
  }
  return messages;
}

pb::Parameter ToProto(const Parameter& parameter) {
  pb::Parameter message;
  message.set_name(parameter.name);
  if (const Series::Range* range = parameter.values.range()) {
    message.mutable_range()->set_start(range->start);
    message.mutable_range()->set_step(range->step);
    message.mutable_range()->set_count(range->count);
  } else {
    for (const Value& value : *parameter.values.list()) *message.add_values() = ToProto(value);
  }
  return message;
}

Value FromProto(const pb::Value& value) {
  switch (value.kind_case()) {
    case pb::Value::kReal:
      return value.real();
    case pb::Value::kText:
      return value.text();
    case pb::Value::kFlag:
      return value.flag();
    default:
      return value.integer();
  }
}

Bindings FromProto(const BindingsProto& bindings) {
  Bindings result;
  result.reserve(bindings.size());
  for (const pb::Binding& binding : bindings) {
    result.push_back({binding.name(), FromProto(binding.value())});
  }
  return result;
}

Parameter FromProto(const pb::Parameter& parameter) {
  if (parameter.has_range()) {
    const pb::Parameter::Range& range = parameter.range();
    return {parameter.name(), Series(Series::Range{range.start(), range.step(), range.count()})};
  }
  std::vector<Value> values;
  values.reserve(parameter.values_size());
  for (const pb::Value& value : parameter.values()) values.push_back(FromProto(value));
  return {parameter.name(), Series(std::move(values))};
}

StatusOr<Space> SpaceOf(const pb::Job& job, size_t problem) {
  if (std::cmp_greater_equal(problem, job.problems_size())) {
    return BadInput("the job has no problem number {}", problem + 1);
  }
  const pb::Space& space = job.space();
  std::vector<Parameter> parameters;
  for (const pb::Parameter& parameter : space.parameters()) {
    parameters.push_back(FromProto(parameter));
  }
  return Space::Create(
      std::move(parameters), {space.constraints().begin(), space.constraints().end()},
      FromProto(job.problems(problem).variables()), {space.rows().begin(), space.rows().end()});
}

StatusOr<std::vector<Space>> SpacesOf(const pb::Job& job) {
  ASSIGN_OR_RETURN(const Space first, SpaceOf(job, 0));
  std::vector<Space> spaces;
  for (const pb::Problem& problem : job.problems()) {
    ASSIGN_OR_RETURN(Space space, first.With(FromProto(problem.variables())));
    spaces.push_back(std::move(space));
  }
  return spaces;
}

std::vector<std::string> VariableNames(const pb::Job& job) {
  std::vector<std::string> names;
  if (job.problems().empty()) return names;
  for (const pb::Binding& variable : job.problems(0).variables()) names.push_back(variable.name());
  return names;
}

std::vector<std::string> AllNames(const pb::Job& job) {
  std::vector<std::string> names;
  for (const pb::Parameter& parameter : job.space().parameters()) names.push_back(parameter.name());
  for (std::string& name : VariableNames(job)) names.push_back(std::move(name));
  return names;
}

}  // namespace winnow
