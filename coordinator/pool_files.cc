#include "coordinator/pool_files.h"

#include <algorithm>
#include <set>

#include "coordinator/rights.h"
#include "toolchain/manifest.h"

namespace winnow {

Status PoolFiles::CheckUses(const std::string& pool, const std::string& digest) {
  const std::lock_guard lock(mutex_);
  std::map<uint64_t, Digests>& jobs = known_[pool];
  const auto uses = [&](const auto& job) { return job.second.contains(digest); };
  if (std::ranges::any_of(jobs, uses)) return OkStatus();

  std::set<uint64_t> running;
  // Workers go on fetching while the store cannot be written.
  coordinator_
      .Call([&](Scheduler& scheduler) {
        for (const auto& [id, status] : scheduler.book().all()) {
          const pb::JobRecord& job = status.record();
          if (job.state() == pb::JobRecord::RUNNING && RunsIn(job, pool)) running.insert(id);
        }
        return OkStatus();
      })
      .IgnoreError();
  std::erase_if(jobs, [&](const auto& job) { return !running.contains(job.first); });
  for (const uint64_t id : running) {
    if (jobs.contains(id)) continue;
    const pb::Job job = coordinator_.Reader().Job(id);
    if (job.problems().empty()) continue;  // It is not on disk yet, so no worker has it.
    // One job's damaged tool directory must not keep the others from their files.
    const auto tools =
        ToolBlobsOf(job, coordinator_.blobs()).value_or(std::vector{job.toolchain().fingerprint()});
    Digests& digests = jobs[id] = {tools.begin(), tools.end()};
    for (const pb::File& file : job.files()) digests.insert(file.digest());
  }
  if (std::ranges::any_of(jobs, uses)) return OkStatus();
  return absl::PermissionDeniedError(fmt::format("no job in the pool {} has that file", pool));
}

}  // namespace winnow
