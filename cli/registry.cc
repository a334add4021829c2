#include "cli/registry.h"

#include <absl/strings/ascii.h>

#include "backends/bench/workload.h"
#include "backends/job_file.h"
#include "backends/job_toolchain.h"

namespace winnow {

#define WINNOW_BACKEND(describe) Backend describe();
#include "cli/backends.def"
#undef WINNOW_BACKEND

namespace {

// The one in whose own format the file is, if any.
const Backend* ClaimantOf(const Path& path) {
  const std::string name = absl::AsciiStrToLower(path.string());
  for (const Backend& backend : Backends()) {
    if (!backend.file_ending.empty() && name.ends_with(backend.file_ending)) return &backend;
  }
  return nullptr;
}

std::vector<JobFormat> JobFormats() {
  std::vector<JobFormat> formats;
  for (const Backend& backend : Backends()) {
    if (backend.read_table == nullptr) continue;
    formats.push_back({backend.name, backend.read_table, backend.read_space});
  }
  return formats;
}

}  // namespace

std::span<const Backend> Backends() {
#define WINNOW_BACKEND(describe) describe(),
  static const Backend backends[] = {
#include "cli/backends.def"
  };
#undef WINNOW_BACKEND
  return backends;
}

StatusOr<const Backend*> BackendNamed(std::string_view name) {
  const auto found = std::ranges::find(Backends(), name, &Backend::name);
  if (found != Backends().end()) return &*found;
  return Broken("this winnow has no backend \"{}\"; upgrade it", name);
}

Status ReadJob(const Path& path, Draft& draft) {
  if (const Backend* backend = ClaimantOf(path)) return backend->read_file(path, draft);
  return ReadJobFile(path, JobFormats(), draft);
}

Status ReadJob(const JobPart& part, Draft& draft) {
  const Backend* backend = ClaimantOf(part.file);
  if (backend == nullptr) return ReadJobPart(part, JobFormats(), draft);
  RETURN_IF_ERROR(ReadToolchain(part.toolchain, draft));
  return backend->read_file(part.file, draft);
}

Status ReadBenchOf(const JobPart* part, Draft& draft, BenchFile& file) {
  for (const Backend& backend : Backends()) {
    if (backend.benches.backend != draft.job.backend()) continue;
    RETURN_IF_ERROR(backend.benches.adopt(draft.job));
    file = {.flops = std::string(backend.benches.flops), .some_omitted = backend.benches.omits};
    break;
  }
  const Path path = draft.job.source();
  if (ClaimantOf(path) != nullptr) return OkStatus();
  ASSIGN_OR_RETURN(const Section top, path.empty() ? part->table : Section::Load(path));
  return ReadBenchTable(top, BackendWith(&Backend::runs_baselines).read_table, draft, file);
}

StatusOr<std::optional<JobParts>> ReadPartsOf(const Path& path) {
  if (ClaimantOf(path) != nullptr) return std::nullopt;
  return ReadJobParts(path);
}

StatusOr<std::unique_ptr<Workload>> OpenAnyWorkload(const pb::Job& job,
                                                    const Workspace& workspace) {
  if (job.kind() == pb::Job::BENCH) return OpenBench(job, workspace, OpenAnyWorkload);
  ASSIGN_OR_RETURN(const Backend* backend, BackendNamed(job.backend()));
  return backend->open(job, workspace);
}

std::vector<Role> AllRoles() {
  std::vector<Role> roles;
  for (const Backend& backend : Backends()) {
    if (backend.roles != nullptr) std::ranges::copy(backend.roles(), std::back_inserter(roles));
  }
  return roles;
}

}  // namespace winnow
