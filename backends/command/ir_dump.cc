#include "backends/command/ir_dump.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "backends/command/ir_request.h"
#include "core/suggestion.h"

namespace winnow::command {
namespace {

std::string ProgramOf(const std::string& path) { return Path(path).filename(); }

bool IsUsualTool(const std::string& program) {
  static const RE2 kUsual(R"(.+-opt(-\d+)?|rocmlir-driver)");
  return RE2::FullMatch(program, kUsual);
}

}  // namespace

Status MarkIrTools(const Section& table, pb::CommandWork& work) {
  std::vector<std::string> named;
  RETURN_IF_ERROR(table.Get("ir", named));
  std::ranges::transform(named, named.begin(), ProgramOf);
  std::set<std::string> programs;
  for (pb::CommandStage& stage : *work.mutable_stages()) {
    for (int at = 0; at < stage.pipe_size(); ++at) {
      const std::string program = ProgramOf(stage.pipe(at).argv(0));
      programs.insert(program);
      if (table.Has("ir") ? std::ranges::count(named, program) > 0 : IsUsualTool(program)) {
        stage.add_ir(at);
      }
    }
  }
  for (const std::string& name : named) {
    if (programs.contains(name)) continue;
    return table.Error("ir", "no stage runs '{}'; {}", name,
                       Suggestion(name, std::vector(programs.begin(), programs.end())));
  }
  return OkStatus();
}

std::optional<size_t> LastIrStage(const pb::CommandWork& work, size_t count) {
  while (count-- > 0) {
    if (work.stages(count).ir_size() > 0) return count;
  }
  return std::nullopt;
}

void AddIrFlags(const pb::CommandStage& stage, size_t position, const Path& trees,
                std::vector<Argv>& pipe) {
  for (const uint32_t at : stage.ir()) {
    if (at >= pipe.size()) continue;
    std::string label = fmt::format("{:.40}-{:.40}", stage.name(), ProgramOf(pipe[at][0]));
    for (char& c : label) c = absl::ascii_isalnum(c) ? c : '-';
    const Path tree = trees / fmt::format("{:03}.{:02}-{}", position + 1, at + 1, label);
    // Only a dump before a pass can name one that crashes or hangs. With threads, passes would go
    // on in other functions after that.
    pipe[at].insert(pipe[at].begin() + 1,
                    {"--mlir-print-ir-tree-dir=" + tree.string(), "--mlir-print-ir-before-all",
                     "--mlir-print-ir-after-all", "--mlir-disable-threading"});
  }
}

Duration TimeToDump(const pb::CommandStage& stage) {
  const Duration timeout(stage.timeout_ns());
  return timeout + 9 * std::min<Duration>(timeout, std::chrono::hours(1));
}

Status AskForIr(pb::Job& job) {
  pb::CommandWork work;
  if (!work.ParseFromString(job.work()) || !LastIrStage(work, work.stages_size())) {
    return BadInput("it runs no MLIR tool; name one in the [command] table: ir = [\"my-tool\"]");
  }
  work.set_always_ir(true);
  job.set_work(work.SerializeAsString());
  job.set_kind(pb::Job::SWEEP);
  return OkStatus();
}

}  // namespace winnow::command
