#include "backends/job_problems.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "backends/sheet.h"
#include "core/expression.h"
#include "core/suggestion.h"
#include "proto/convert.h"

namespace winnow {
namespace {

constexpr int kMaxProblems = 100'000;
constexpr size_t kMaxVariables = 1000;
constexpr size_t kMaxValues = 5'000'000;  // Of all the problems.

bool IsNameKey(const std::string& key) { return absl::EqualsIgnoreCase(key, "name"); }

class Problems {
 public:
  explicit Problems(pb::Job& job) : job_(job) {}

  // A problem that is listed twice counts once.
  Status Add(std::string name, Bindings variables) {
    if (job_.problems_size() == kMaxProblems || variables.size() > kMaxVariables ||
        (job_.problems_size() + 1) * variables.size() > kMaxValues) {
      return BadInput("a job can have at most {} problems of {} variables, and {} values in all",
                      kMaxProblems, kMaxVariables, kMaxValues);
    }
    if (job_.problems().empty()) RETURN_IF_ERROR(CheckNames(variables));
    RETURN_IF_ERROR(OrderLikeFirst(variables));
    if (name.empty()) {
      for (const Binding& variable : variables) {
        name += fmt::format("{}{}={}", name.empty() ? "" : ",", variable.name,
                            ToString(variable.value));
      }
    }
    if (name.empty()) name = job_.name();

    const auto [earlier, added] = positions_.try_emplace(name, job_.problems_size());
    if (!added) {
      if (FromProto(job_.problems(earlier->second).variables()) == variables) return OkStatus();
      return BadInput("two different problems are named '{}'; rename one", name);
    }
    pb::Problem& problem = *job_.add_problems();
    problem.set_name(std::move(name));
    *problem.mutable_variables() = ToProto(variables);
    return OkStatus();
  }

 private:
  Status CheckNames(const Bindings& variables) {
    const std::vector<std::string> parameters = AllNames(job_);
    for (const Binding& variable : variables) {
      if (!IsName(variable.name)) {
        return BadInput("'{:.60}' cannot name a variable; use letters, digits and '_'",
                        variable.name);
      }
      if (std::ranges::count(parameters, variable.name) > 0) {
        return BadInput("'{}' is a parameter too; rename one of them", variable.name);
      }
    }
    first_ = variables;
    return OkStatus();
  }

  Status OrderLikeFirst(Bindings& variables) const {
    for (size_t i = 0; i < std::max(first_.size(), variables.size()); ++i) {
      if (i == first_.size()) {
        return BadInput("the first problem has no variable '{}'; {}", variables[i].name,
                        Suggestion(variables[i].name, VariableNames(job_)));
      }
      const auto found =
          std::ranges::find(variables.begin() + i, variables.end(), first_[i].name, &Binding::name);
      if (found == variables.end()) {
        return BadInput("'{}' is missing; every problem needs the variables of the first",
                        first_[i].name);
      }
      std::iter_swap(variables.begin() + i, found);
      if (std::holds_alternative<std::string>(variables[i].value) !=
          std::holds_alternative<std::string>(first_[i].value)) {
        return BadInput(
            "'{}' is '{:.40}' here and '{:.40}' in the first problem; it must be a number in all "
            "problems, or text in all",
            first_[i].name, ToString(variables[i].value), ToString(first_[i].value));
      }
    }
    return OkStatus();
  }

  pb::Job& job_;
  Bindings first_;
  absl::flat_hash_map<std::string, int> positions_;
};

Status AddSheet(const Path& path, Problems& problems) {
  ASSIGN_OR_RETURN(const Sheet sheet, ReadSheet(path));
  for (size_t row = 0; row < sheet.lines.size(); ++row) {
    std::string name;
    Bindings variables;
    for (size_t column = 0; column < sheet.columns.size(); ++column) {
      if (IsNameKey(sheet.columns[column].name)) {
        name = sheet.at(row, column).spelling;
      } else {
        variables.push_back({sheet.columns[column].name, sheet.at(row, column).value});
      }
    }
    RETURN_IF_ERROR(
        At(sheet.Place(sheet.lines[row]), problems.Add(std::move(name), std::move(variables))));
  }
  return OkStatus();
}

Status AddTable(const Section& table, Problems& problems) {
  std::string name;
  Bindings variables;
  for (const std::string& key : table.Keys()) {
    RETURN_IF_ERROR(IsNameKey(key) ? table.Get(key, name)
                                   : table.Get(key, variables.emplace_back(Binding{key}).value));
  }
  return At(table.Place(""), problems.Add(std::move(name), std::move(variables)));
}

}  // namespace

Status ReadProblems(const Section& top, pb::Job& job) {
  Problems problems(job);
  if (!top.Has("problems")) return problems.Add(job.name(), {});
  if (top.KindOf("problems") == Section::Kind::kText) {
    std::string file;
    RETURN_IF_ERROR(top.Get("problems", file));
    return At(top.Place("problems"), AddSheet(top.directory() / file, problems));
  }
  ASSIGN_OR_RETURN(const std::vector<Section> tables, top.Tables("problems"));
  if (tables.empty()) return top.Error("problems", "the list is empty; add one, or remove the key");
  for (const Section& table : tables) RETURN_IF_ERROR(AddTable(table, problems));
  return OkStatus();
}

}  // namespace winnow
