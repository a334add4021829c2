#include "backends/command/plan.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "proto/convert.h"

namespace winnow::command {
namespace {

// What programs need in order to be found and to load, and what keeps a case off the GPUs that the
// worker was not given.
constexpr const char* kAlwaysInherited[] = {"PATH",
                                            "HOME",
                                            "LD_LIBRARY_PATH",
                                            "CUDA_VISIBLE_DEVICES",
                                            "CUDA_DEVICE_ORDER",
                                            "HIP_VISIBLE_DEVICES",
                                            "ROCR_VISIBLE_DEVICES",
                                            "GPU_DEVICE_ORDINAL"};

// The other entries would mean the case's directory, which is not what the worker's user meant.
std::string AbsoluteEntries(const std::string& search_path) {
  const std::vector<std::string> entries = absl::StrSplit(
      search_path, ':', [](absl::string_view entry) { return !entry.empty() && entry[0] == '/'; });
  return entries.empty() ? "/usr/local/bin:/usr/bin:/bin" : absl::StrJoin(entries, ":");
}

Environment Inherited(const pb::CommandWork& work, const Environment& own) {
  Environment inherited;
  const auto inherit = [&](const std::string& name) {
    if (const auto found = own.find(name); found != own.end()) inherited.insert(*found);
  };
  for (const char* name : kAlwaysInherited) inherit(name);
  for (const std::string& name : work.inherited()) inherit(name);
  inherited["PATH"] = AbsoluteEntries(inherited["PATH"]);
  for (const auto& variable : work.environment()) inherited.erase(variable.name());
  return inherited;
}

StatusOr<Plan::Stage> ParseStage(const pb::CommandStage& spec, std::span<const std::string> names) {
  Plan::Stage stage = {.spec = spec};
  ASSIGN_OR_RETURN(stage.patterns, Patterns::Compile(spec.rules()));
  for (const pb::CommandStage::Command& command : spec.pipe()) {
    if (command.argv().empty()) return BadInput("stage '{}' has an empty command", spec.name());
    std::vector<Template>& argv = stage.pipe.emplace_back();
    for (const std::string& argument : command.argv()) {
      ASSIGN_OR_RETURN(argv.emplace_back(), Template::Parse(argument, names));
    }
  }
  return stage;
}

bool Verifies(const pb::CommandStage& stage) {
  const pb::CommandRules& rules = stage.rules();
  return stage.kind() == pb::CommandStage::CHECK || !rules.wrong_result_exit().empty() ||
         !rules.wrong_result_pattern().empty() || !rules.pass_pattern().empty();
}

}  // namespace

int LastRunStage(const pb::CommandWork& work) {
  int at = work.stages_size() - 1;
  while (at >= 0 && work.stages(at).kind() != pb::CommandStage::RUN) --at;
  return at;
}

std::vector<Command> Plan::Stage::Expand(const Template::Lookup& lookup) const {
  std::vector<Command> commands;
  for (const std::vector<Template>& argv : pipe) {
    Command& command = commands.emplace_back();
    for (const Template& argument : argv) command.push_back(argument.Expand(lookup));
  }
  return commands;
}

StatusOr<Plan> Plan::Make(const pb::Job& job, const Environment& own) {
  Plan plan;
  if (!plan.work.ParseFromString(job.work()) || plan.work.stages().empty() ||
      (job.kind() == pb::Job::TUNE && LastRunStage(plan.work) < 0)) {
    return BadInput(
        "the job's commands cannot be read; submit it with the workers' version of winnow");
  }
  const std::vector<std::string> names = AllNames(job);
  for (const pb::CommandStage& spec : plan.work.stages()) {
    ASSIGN_OR_RETURN(plan.stages.emplace_back(), ParseStage(spec, names));
    plan.verifies |= Verifies(spec);
  }
  plan.timed = std::max(LastRunStage(plan.work), 0);
  plan.inherited = Inherited(plan.work, own);
  for (const auto& variable : plan.work.environment()) {
    ASSIGN_OR_RETURN(Template value, Template::Parse(variable.value(), names));
    plan.variables.emplace_back(variable.name(), std::move(value));
  }
  plan.search_path = plan.EnvironmentFor("", [](auto) { return ""; })["PATH"];
  return plan;
}

Environment Plan::EnvironmentFor(const std::string& directory,
                                 const Template::Lookup& lookup) const {
  Environment environment = inherited;
  environment.emplace("LANG", "C.UTF-8");
  environment.emplace("TMPDIR", directory);
  for (const auto& [name, value] : variables) environment[name] = value.Expand(lookup);
  return environment;
}

}  // namespace winnow::command
