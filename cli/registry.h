// The backends of cli/backends.def, and what takes a choice among them.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "backends/backend.h"
#include "backends/bench/read.h"
#include "backends/description.h"
#include "backends/draft.h"
#include "backends/job_parts.h"
#include "process/role.h"

namespace winnow {

std::span<const Backend> Backends();

// Fails for a job from a newer winnow.
StatusOr<const Backend*> BackendNamed(std::string_view name);

// The first whose description has this member set. There must be one.
template <typename Member>
const Backend& BackendWith(Member Backend::* member) {
  return *std::ranges::find_if(Backends(), member);
}

// A TOML job file, or one in a backend's own format. The draft's kind and options are already set.
Status ReadJob(const Path& path, Draft& draft);
Status ReadJob(const JobPart& part, Draft& draft);

// Nothing for a file that is one job.
StatusOr<std::optional<JobParts>> ReadPartsOf(const Path& path);

// Readies a job that has been read into the draft for a bench, and reads its [bench] table.
// `part` is null unless the job is one.
Status ReadBenchOf(const JobPart* part, Draft& draft, BenchFile& file);

// An OpenWorkload for any job.
StatusOr<std::unique_ptr<Workload>> OpenAnyWorkload(const pb::Job& job, const Workspace& workspace);

std::vector<Role> AllRoles();

}  // namespace winnow
