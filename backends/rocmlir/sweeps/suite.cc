#include "backends/rocmlir/sweeps/suite.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "proto/convert.h"

namespace winnow::rocmlir {

std::vector<std::string> GeneratorWords(const Suite& suite) {
  return absl::StrSplit(suite.arguments + " -pv " + suite.checks, ' ', absl::SkipEmpty());
}

void DrawnSpace::Add(uint64_t number, const Bindings& drawn) {
  if (positions_.empty()) {
    positions_.resize(drawn.size());
    pb::Parameter& draw = *space_.add_parameters();
    draw.set_name("draw");
    draw.mutable_range()->set_step(1);
    for (const Binding& binding : drawn) space_.add_parameters()->set_name(binding.name);
  }
  space_.mutable_parameters(0)->mutable_range()->set_count(number + 1);
  space_.add_rows(number);
  for (size_t i = 0; i < drawn.size(); ++i) {
    const auto [position, fresh] = positions_[i].try_emplace(drawn[i].value, positions_[i].size());
    if (fresh) *space_.mutable_parameters(i + 1)->add_values() = ToProto(drawn[i].value);
    space_.add_rows(position->second);
  }
}

std::string FieldsOf(const std::vector<std::string>& names, bool named) {
  std::string fields;
  for (const std::string& name : names) {
    fields += fmt::format("{}{}{{{}}}", fields.empty() ? "" : ",", named ? name + "=" : "", name);
  }
  return fields;
}

}  // namespace winnow::rocmlir
