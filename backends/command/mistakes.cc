#include "backends/command/mistakes.h"

#include <absl/strings/match.h>
#include <re2/re2.h>

#include <algorithm>

#include "backends/command/placeholders.h"
#include "backends/command/sources.h"
#include "proto/convert.h"

namespace winnow::command {
namespace {

// Most programs ignore such an argument and all after it, so the check behind `&&` would never run.
Status CheckOperators(const Argv& command) {
  static const RE2 kOperator(R"(\|\|?|&&|[12]?>>?|<|2>&1)");
  static const RE2 kTakesThem(R"(test|\[|expr|echo|printf|tr|cut|grep|sort|paste|awk|sh|bash)");
  const auto found = std::ranges::find_if(
      command, [](const std::string& argument) { return RE2::FullMatch(argument, kOperator); });
  if (found == command.end() || RE2::FullMatch(Path(command[0]).filename().native(), kTakesThem)) {
    return OkStatus();
  }
  return BadInput(
      R"(there is no shell to read '{}'; use a pipe, stages, or ["sh", "-c", "..."]. If {} is to )"
      "get it, make it the value of a parameter",
      *found, command[0]);
}

// A shell would make ${NAME} empty where the user meant the parameter, and with none, $NAME is
// text.
Status CheckShellVariables(const std::string& argument, std::span<const std::string> names,
                           const pb::CommandWork& work) {
  if (argument.find('$') == argument.npos) return OkStatus();
  for (const std::string& name : names) {
    const bool set =
        absl::StrContains(argument, name + "=") || std::ranges::count(work.inherited(), name) > 0 ||
        std::ranges::count(work.environment(), name, &pb::CommandWork::Variable::name) > 0;
    if (set) continue;
    if (argument == "$" + name)
      return BadInput("there is no shell to read ${0}; write {{{0}}}", name);
    if (absl::StrContains(argument, "${" + name + "}")) {
      return BadInput(
          "${{{0}}} is left to a shell, where {0} is not set; write {{{0}}}, or add "
          "{0} = \"{{{0}}}\" to command.environment",
          name);
    }
  }
  return OkStatus();
}

// No earlier stage can have made what the first one runs or reads.
Status CheckFirstStage(const Argv& command, const Path& directory, const Draft& draft) {
  for (size_t i = 0; i < command.size(); ++i) {
    const std::string& word = command[i];
    if (word.starts_with('/') || word.find('{') != word.npos) continue;
    const bool needed =
        i == 0 ? word.find('/') != word.npos
               : IsSourceName(word) && command[i - 1] != "-o" && IsFile(directory / word);
    if (!needed || draft.files.contains(Path(word).lexically_normal())) continue;
    return BadInput(
        "{} will not be in a case's directory; add it to command.files, or give its absolute path",
        word);
  }
  return OkStatus();
}

}  // namespace

Status CheckCommand(const Argv& command, const Path& directory, const Draft& draft,
                    const pb::CommandWork& work) {
  static const RE2 kWholeLine(R"([\w.+-]+ .*|\./\S+ [-{].*)");
  if (command.empty() || command[0].empty()) return BadInput("has no program; name one first");
  if (command.size() == 1 && RE2::FullMatch(command[0], kWholeLine)) {
    return BadInput(R"(there is no shell; list the arguments, as in ["prog", "-n", "{{N}}"])");
  }
  const std::vector<std::string> names = AllNames(draft.job);
  for (const std::string& argument : command) {
    RETURN_IF_ERROR(Template::Parse(argument, names).status());
    RETURN_IF_ERROR(CheckShellVariables(argument, names, work));
  }
  RETURN_IF_ERROR(CheckOperators(command));
  return work.stages().empty() ? CheckFirstStage(command, directory, draft) : OkStatus();
}

}  // namespace winnow::command
