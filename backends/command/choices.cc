#include "backends/command/choices.h"

#include <utility>

#include "proto/convert.h"

namespace winnow::command {
namespace {

// A parameter with more values than this is data, and is not searched for programs.
constexpr int kMostWords = 1000;

// Stands for {artifact}: any path inside the case's directory will do.
constexpr const char* kInside = "./";

}  // namespace

Choices::Choices(const pb::Job& job, std::span<const Placement> placements, const Tools& tools) {
  for (const pb::Parameter& parameter : job.space().parameters()) {
    std::set<std::string>& values = values_[parameter.name()];
    const pb::Parameter::Range& range = parameter.range();
    for (const pb::Value& value : parameter.values()) {
      if (values.size() <= kMostSpellings) values.insert(ToString(FromProto(value)));
    }
    for (int64_t i = 0; std::cmp_less(i, range.count()) && values.size() <= kMostSpellings; ++i) {
      values.insert(std::to_string(range.start() + i * range.step()));
    }
    if (parameter.values_size() > kMostWords) continue;
    for (const pb::Value& value : parameter.values()) texts_.insert(value.text());
  }
  std::map<std::string, std::set<std::string>, std::less<>> built_in = {
      {std::string(kArtifactName), {kInside}}, {std::string(kToolchainName), {tools.root}}};
  for (const pb::Problem& problem : job.problems()) {
    built_in[std::string(kProblemName)].insert(problem.name());
    for (const pb::Binding& variable : problem.variables()) {
      values_[variable.name()].insert(ToString(FromProto(variable.value())));
      texts_.insert(variable.value().text());
    }
  }
  for (const Placement& placement : placements) {
    for (const std::string_view name : {kArchName, kComputeUnitsName, kChipletsName}) {
      built_in[std::string(name)].insert(FactOf(placement.device_class, name).value_or(""));
    }
  }
  values_.merge(built_in);
}

std::vector<std::string> Choices::Spellings(const Template& text) const {
  std::vector<std::map<std::string_view, std::string_view>> ways(1);
  for (const std::string& name : std::set(text.names().begin(), text.names().end())) {
    const auto& [key, values] = *values_.find(name);
    if (ways.size() * values.size() > kMostSpellings) return {};
    for (auto& way : std::exchange(ways, {})) {
      for (const std::string& value : values) {
        way[key] = value;
        ways.push_back(way);
      }
    }
  }
  std::vector<std::string> spellings;
  spellings.reserve(ways.size());
  for (const auto& way : ways) {
    spellings.push_back(
        text.Expand([&](std::string_view name) { return std::string(way.at(name)); }));
  }
  return spellings;
}

}  // namespace winnow::command
