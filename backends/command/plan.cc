#include "backends/command/plan.h"

#include <algorithm>

#include "core/digest.h"
#include "proto/convert.h"

namespace winnow::command {
namespace {

Environment Inherited(const pb::CommandWork& work, const Environment& own) {
  Environment inherited = BasicEnvironment(own);
  for (const std::string& name : work.inherited()) {
    if (const auto found = own.find(name); found != own.end()) inherited.insert(*found);
  }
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
    if (argv[0].spreads()) {
      return BadInput("stage '{}': a program is one word; remove the * from {}", spec.name(),
                      command.argv(0));
    }
  }
  return stage;
}

bool Verifies(const pb::CommandStage& stage) {
  const pb::CommandRules& rules = stage.rules();
  return stage.kind() == pb::CommandStage::CHECK || !rules.wrong_result_exit().empty() ||
         !rules.wrong_result_pattern().empty() || !rules.pass_pattern().empty() ||
         !rules.stdout_pattern().empty();
}

bool Mentions(const Plan& plan, std::string_view name) {
  const auto mentions = [&](const Template& text) {
    return std::ranges::count(text.names(), name) > 0;
  };
  for (const Plan::Stage& stage : plan.stages) {
    for (const std::vector<Template>& argv : stage.pipe) {
      if (std::ranges::any_of(argv, mentions)) return true;
    }
  }
  return std::ranges::any_of(plan.variables, mentions, [](const auto& one) { return one.second; });
}

}  // namespace

int LastRunStage(const pb::CommandWork& work) {
  int at = work.stages_size() - 1;
  while (at >= 0 && work.stages(at).kind() != pb::CommandStage::RUN) --at;
  return at;
}

std::vector<Argv> Plan::Stage::Expand(const Template::Lookup& lookup) const {
  std::vector<Argv> commands;
  for (const std::vector<Template>& argv : pipe) {
    Argv& command = commands.emplace_back();
    for (const Template& argument : argv) argument.AppendTo(command, lookup);
  }
  return commands;
}

StatusOr<Plan> Plan::Make(const pb::Job& job, const Environment& own, Tools tools) {
  Plan plan;
  plan.tools = std::move(tools);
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
  for (const auto& [name, value] : plan.tools.variables) plan.inherited.erase(name);
  if (plan.tools.root.empty() && std::ranges::count(names, kToolchainName) == 0 &&
      Mentions(plan, kToolchainName)) {
    return BadInput("{} stands for the directory or path of a [toolchain] table; add one",
                    kToolchainPlaceholder);
  }
  plan.search_path = plan.EnvironmentFor("", [](auto) { return ""; })["PATH"];
  Digest files;
  for (const pb::File& file : job.files()) files.Add(file.SerializeAsString());
  plan.files_digest = files.Hex();
  return plan;
}

Environment Plan::EnvironmentFor(const std::string& directory,
                                 const Template::Lookup& lookup) const {
  Environment environment = inherited;
  environment.emplace("LANG", "C.UTF-8");
  environment.emplace("TMPDIR", directory);
  for (const auto& [name, value] : variables) environment[name] = value.Expand(lookup);
  return tools.Over(std::move(environment));
}

}  // namespace winnow::command
