#include <algorithm>
#include <ranges>

#include "backends/command/command.h"
#include "backends/command/ir_dump.h"
#include "backends/command/placeholders.h"
#include "backends/command/read_stages.h"
#include "backends/environment_table.h"
#include "backends/size.h"
#include "core/expression.h"
#include "proto/convert.h"

namespace winnow {
namespace {

using namespace command;

constexpr uint64_t kDefaultArtifactCap = 8 << 20;
constexpr uint64_t kLargestArtifactCap = 64 << 20;
constexpr int64_t kMostCasesPerGpu = 1024;

Status ReadFiles(const Section& table, Draft& draft, pb::CommandWork& work) {
  std::vector<std::string> paths;
  RETURN_IF_ERROR(table.Get("files", paths));
  for (const std::string& path : paths)
    RETURN_IF_ERROR(table.AddFile("files", path, draft).status());

  std::vector<std::string> dependencies;
  RETURN_IF_ERROR(table.Get("depends_on", dependencies));
  for (const std::string& name : dependencies) {
    if (name.empty() || (name[0] != '/' && name.find('/') != name.npos)) {
      return table.Error("depends_on",
                         "'{}' is neither an absolute path nor a program's name; "
                         "files beside the job file belong in command.files",
                         name);
    }
    work.add_depends_on(name);
  }
  uint64_t cap = kDefaultArtifactCap;
  RETURN_IF_ERROR(ReadSize(table, "keep_artifacts", cap));
  if (cap > kLargestArtifactCap) {
    return table.Error("keep_artifacts", "may be at most {}MiB", kLargestArtifactCap >> 20);
  }
  work.set_artifact_cap(cap);
  return OkStatus();
}

Status ReadDevice(const Section& table, pb::CommandWork& work) {
  const std::string devices[] = {"cpu", "gpu", "hip", "cuda"};  // As CommandWork numbers them.
  size_t device = pb::CommandWork::CPU;
  RETURN_IF_ERROR(table.GetChoice("device", devices, device));
  work.set_device(static_cast<pb::CommandWork::Device>(device));
  int64_t cases = 1;
  RETURN_IF_ERROR(table.GetWithin("cases_per_gpu", 0, kMostCasesPerGpu, cases));
  if (table.Has("cases_per_gpu") && device == pb::CommandWork::CPU) {
    return table.Error("cases_per_gpu", "means nothing on the CPU; add device = \"gpu\"");
  }
  work.set_cases_per_gpu(cases);
  return OkStatus();
}

// Programs are found before any case runs, so PATH must mean the same for all.
bool IsFixedSearchPath(const std::string& path) {
  return path.find_first_of("{$") == path.npos &&
         std::ranges::all_of(std::views::split(path, ':'),
                             [](auto entry) { return !entry.empty() && entry.front() == '/'; });
}

Status ReadEnvironment(const Section& table, const pb::Job& job, pb::CommandWork& work) {
  const auto take = [&](const Section& variables, const std::string& name,
                        const std::string& text) {
    RETURN_IF_ERROR(At(variables.Place(name), Template::Parse(text, AllNames(job)).status()));
    if (name == "PATH" && !IsFixedSearchPath(text)) {
      return variables.Error(name,
                             "list absolute directories in full, with no placeholder or $PATH");
    }
    pb::CommandWork::Variable& variable = *work.add_environment();
    variable.set_name(name);
    variable.set_value(text);
    return OkStatus();
  };
  RETURN_IF_ERROR(ForEachVariable(table, take));
  std::vector<std::string> inherited;
  RETURN_IF_ERROR(table.Get("inherit_environment", inherited));
  for (const std::string& name : inherited) {
    if (!IsName(name)) {
      return table.Error("inherit_environment",
                         "'{}' is not a variable's name; values go in command.environment", name);
    }
    work.add_inherited(name);
  }
  return OkStatus();
}

}  // namespace

Status ReadCommandTable(Section& table, Draft& draft) {
  std::vector<std::string> keys = StageKeys();
  keys.insert(keys.end(), {"files", "depends_on", "keep_artifacts", "ir", "device", "cases_per_gpu",
                           "environment", "inherit_environment"});
  RETURN_IF_ERROR(table.Allow(keys));
  pb::CommandWork work;
  RETURN_IF_ERROR(ReadFiles(table, draft, work));
  RETURN_IF_ERROR(ReadDevice(table, work));
  RETURN_IF_ERROR(ReadEnvironment(table, draft.job, work));
  RETURN_IF_ERROR(ReadStages(table, draft, work));
  RETURN_IF_ERROR(MarkIrTools(table, work));
  draft.job.set_backend("command");
  draft.job.set_subject(draft.job.name());
  draft.variables.assign(work.inherited().begin(), work.inherited().end());
  draft.job.set_work(work.SerializeAsString());
  return OkStatus();
}

}  // namespace winnow
