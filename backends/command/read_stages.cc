#include "backends/command/read_stages.h"

#include <re2/re2.h>

#include <algorithm>

#include "backends/command/judge.h"
#include "backends/command/mistakes.h"
#include "backends/command/plan.h"
#include "backends/size.h"
#include "process/launcher.h"

namespace winnow::command {
namespace {

using Rules = pb::CommandRules;
using Stage = pb::CommandStage;

constexpr Duration kDefaultTimeout = std::chrono::minutes(10);
constexpr size_t kMostStages = 100;

constexpr std::pair<const char*, Stage::Kind> kShortForms[] = {
    {"compile", Stage::COMPILE}, {"run", Stage::RUN}, {"check", Stage::CHECK}};
constexpr std::pair<const char*, std::string* (Rules::*)()> kPatternKeys[] = {
    {"inapplicable_pattern", &Rules::mutable_inapplicable_pattern},
    {"wrong_result_pattern", &Rules::mutable_wrong_result_pattern},
    {"error_pattern", &Rules::mutable_error_pattern},
    {"pass_pattern", &Rules::mutable_pass_pattern},
    {"stdout_pattern", &Rules::mutable_stdout_pattern},
    {"metric", &Rules::mutable_metric}};

// Those that [command] gives as defaults and a stage may give again.
std::vector<std::string> SettingKeys() {
  std::vector<std::string> keys = {"timeout", "memory", "inapplicable_exit", "wrong_result_exit"};
  for (const auto& [key, field] : kPatternKeys) keys.emplace_back(key);
  return keys;
}

Status ReadStatuses(const Section& table, std::string_view key,
                    google::protobuf::RepeatedField<int64_t>& field) {
  std::vector<int64_t> statuses(field.begin(), field.end());
  RETURN_IF_ERROR(table.Get(key, statuses));
  for (const int64_t status : statuses) {
    if (status < 1 || status > 255)
      return table.Error(key, "is {}; use a status from 1 to 255", status);
  }
  field.Assign(statuses.begin(), statuses.end());
  return OkStatus();
}

Status ReadSettings(const Section& table, Stage& stage) {
  Duration timeout(stage.timeout_ns());
  RETURN_IF_ERROR(table.Get("timeout", timeout));
  stage.set_timeout_ns(timeout.count());
  uint64_t memory = stage.memory_cap();
  RETURN_IF_ERROR(ReadSize(table, "memory", memory));
  if (table.Has("memory") && memory < (1 << 20)) {
    return table.Error("memory", "is less than any program needs; give at least \"1MiB\"");
  }
  stage.set_memory_cap(memory);

  Rules& rules = *stage.mutable_rules();
  RETURN_IF_ERROR(ReadStatuses(table, "inapplicable_exit", *rules.mutable_inapplicable_exit()));
  RETURN_IF_ERROR(ReadStatuses(table, "wrong_result_exit", *rules.mutable_wrong_result_exit()));
  for (const auto& [key, field] : kPatternKeys) {
    RETURN_IF_ERROR(table.Get(key, *(rules.*field)()));
    if (table.Has(key)) RETURN_IF_ERROR(At(table.Place(key), Patterns::Compile(rules).status()));
  }
  return OkStatus();
}

// Drops the job's rules that were not meant for this stage.
void NarrowRules(Stage::Kind kind, bool last_run, Rules& rules) {
  if (!last_run) {
    rules.clear_metric();
    rules.clear_pass_pattern();
    rules.clear_stdout_pattern();
  }
  if (kind != Stage::RUN) rules.clear_wrong_result_exit();
  if (kind == Stage::COMPILE || kind == Stage::HOST) rules.clear_wrong_result_pattern();
  // cmp and diff exit with 2 when the output is missing, which must not pass for inapplicable.
  if (kind == Stage::CHECK) {
    rules.clear_inapplicable_exit();
    rules.clear_inapplicable_pattern();
  }
}

class StageReader {
 public:
  StageReader(const Draft& draft, pb::CommandWork& work) : draft_(draft), work_(work) {}

  // Adds a stage that runs the command or the pipe under `key`.
  Status Add(const Section& table, std::string_view key, const std::string& name,
             Stage::Kind kind) {
    if (table.KindOf(key) == Section::Kind::kText) {
      return table.Error(key, R"(is one string, but there is no shell; list the arguments, as in )"
                              R"(["prog", "-n", "{{N}}"], or write ["sh", "-c", "..."])");
    }
    std::vector<Argv> pipe(1);
    RETURN_IF_ERROR(table.ItemKindOf(key) == Section::Kind::kList ? table.Get(key, pipe)
                                                                  : table.Require(key, pipe[0]));
    if (pipe.size() > kLongestPipe) {
      return table.Error(key, "a pipe may have {} commands; split it into stages", kLongestPipe);
    }
    Stage stage;
    stage.set_name(name);
    stage.set_kind(kind);
    for (const Argv& command : pipe) {
      RETURN_IF_ERROR(
          At(table.Place(key), CheckCommand(command, table.directory(), draft_, work_)));
      stage.add_pipe()->mutable_argv()->Add(command.begin(), command.end());
    }
    *work_.add_stages() = std::move(stage);
    return OkStatus();
  }

  Status AddTable(const Section& table) {
    std::vector<std::string> keys = SettingKeys();
    keys.insert(keys.end(), {"name", "kind", "run", "stdout"});
    RETURN_IF_ERROR(table.Allow(keys));
    const std::string kinds[] = {"run", "compile", "host", "check"};  // As Stage numbers them.
    size_t kind = Stage::RUN;
    RETURN_IF_ERROR(table.GetChoice("kind", kinds, kind));
    std::string name = fmt::format("stage {}", work_.stages_size() + 1);
    RETURN_IF_ERROR(table.Get("name", name));
    RETURN_IF_ERROR(Add(table, "run", name, static_cast<Stage::Kind>(kind)));
    std::string& file = *work_.mutable_stages()->rbegin()->mutable_stdout_file();
    RETURN_IF_ERROR(table.Get("stdout", file));
    if (table.Has("stdout") && !RE2::FullMatch(file, R"(\w[\w.+-]{0,200})")) {
      return table.Error("stdout", "must be a plain file name, such as \"out.txt\"");
    }
    return OkStatus();
  }

 private:
  const Draft& draft_;
  pb::CommandWork& work_;
};

}  // namespace

std::vector<std::string> StageKeys() {
  std::vector<std::string> keys = SettingKeys();
  keys.emplace_back("stages");
  for (const auto& [key, kind] : kShortForms) keys.emplace_back(key);
  return keys;
}

Status ReadStages(const Section& table, const Draft& draft, pb::CommandWork& work) {
  ASSIGN_OR_RETURN(const std::vector<Section> tables, table.Tables("stages"));
  if (tables.size() > kMostStages)
    return table.Error("stages", "a job may have {} stages", kMostStages);
  StageReader reader(draft, work);
  for (const auto& [key, kind] : kShortForms) {
    if (!table.Has(key)) continue;
    if (!tables.empty()) {
      return table.Error(
          key, "cannot stand beside [[command.stages]]; make it a stage with kind = \"{}\"", key);
    }
    RETURN_IF_ERROR(reader.Add(table, key, key, kind));
  }
  for (const Section& stage : tables) RETURN_IF_ERROR(reader.AddTable(stage));

  const int last_run = LastRunStage(work);
  const bool needs_run = draft.job.kind() == pb::Job::TUNE || work.stages().empty() ||
                         table.Has("metric") || table.Has("pass_pattern") ||
                         table.Has("stdout_pattern") || table.Has("wrong_result_exit");
  if (last_run < 0 && needs_run) {
    return tables.empty() ? table.Missing("run")
                          : table.Error("stages", "needs a stage with kind = \"run\"");
  }

  Stage defaults;
  defaults.set_timeout_ns(kDefaultTimeout.count());
  RETURN_IF_ERROR(ReadSettings(table, defaults));
  for (int at = 0; at < work.stages_size(); ++at) {
    Stage& stage = *work.mutable_stages(at);
    stage.MergeFrom(defaults);
    NarrowRules(stage.kind(), at == last_run, *stage.mutable_rules());
    if (tables.empty()) continue;
    if (at != last_run && tables[at].Has("metric")) {
      return tables[at].Error("metric",
                              "only the last stage with kind = \"run\" is timed; move it there");
    }
    RETURN_IF_ERROR(ReadSettings(tables[at], stage));
    if (!stage.stdout_file().empty() && !stage.rules().stdout_pattern().empty()) {
      return tables[at].Error("stdout", "hides the output from stdout_pattern; remove one of them");
    }
  }
  return OkStatus();
}

}  // namespace winnow::command
