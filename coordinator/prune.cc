#include "coordinator/prune.h"

#include <absl/container/flat_hash_set.h>

#include "coordinator/library.h"
#include "coordinator/scorer.h"
#include "toolchain/manifest.h"

namespace winnow {
namespace {

bool EndedBefore(const pb::JobRecord& job, int64_t unix_ms) {
  return job.state() != pb::JobRecord::RUNNING && job.ended_unix_ms() < unix_ms;
}

StatusOr<pb::Pruned> PruneVersions(Coordinator& coordinator, const pb::Pruning& pruning) {
  ASSIGN_OR_RETURN(pb::DbVersions known, Library(coordinator).Versions(pb::Grant(), pruning.db()));
  known.mutable_versions()->RemoveLast();  // The next is laid over it, and numbered after it.
  pb::Pruned pruned;
  for (const pb::DbVersion& version : known.versions()) {
    if (version.published_unix_ms() >= pruning.before_unix_ms()) continue;
    pruned.add_versions(version.number());
    if (pruning.dry_run()) continue;
    RETURN_IF_ERROR(coordinator.Write([&](Store& store) { store.Erase(version); }));
  }
  return pruned;
}

StatusOr<pb::Pruned> PruneJobs(Coordinator& coordinator, const pb::Pruning& pruning) {
  pb::Pruned pruned;
  Store store = coordinator.Reader();
  absl::flat_hash_set<std::string> needed;
  for (const pb::JobStatus& status : store.JobStatuses()) {
    const uint64_t id = status.record().id();
    bool gone = EndedBefore(status.record(), pruning.before_unix_ms());
    // Without it, a regression would pass as new. It does not run again, and so needs no files.
    if (gone && HoldsHistory(store, status.record())) continue;
    if (gone && !pruning.dry_run()) {
      RETURN_IF_ERROR(coordinator.Call([&](Scheduler& scheduler) {
        const pb::JobStatus* now = scheduler.book().WithId(id);
        gone = now == nullptr ||
               (EndedBefore(now->record(), pruning.before_unix_ms()) && scheduler.Erase(id));
        return OkStatus();
      }));
    }
    if (gone) {
      *pruned.add_jobs() = status.record();
      continue;
    }
    const pb::Job job = store.Outline(id);
    for (const pb::File& file : job.files()) needed.insert(file.digest());
    ASSIGN_OR_RETURN(const auto tools, ToolBlobsOf(job, coordinator.blobs()));
    needed.insert(tools.begin(), tools.end());
  }
  RETURN_IF_ERROR(store.status());

  for (const BlobDirectory::Unused& blob :
       coordinator.blobs().UnusedSince(pruning.before_unix_ms())) {
    if (needed.contains(blob.path.filename().string())) continue;
    std::error_code error;
    if (!pruning.dry_run() && !remove(blob.path, error)) {
      return Broken("cannot remove {}: {}", blob.path.string(), error.message());
    }
    pruned.set_blobs(pruned.blobs() + 1);
    pruned.set_blob_bytes(pruned.blob_bytes() + blob.bytes);
  }
  return pruned;
}

}  // namespace

StatusOr<pb::Pruned> Prune(Coordinator& coordinator, const pb::Pruning& pruning) {
  ASSIGN_OR_RETURN(pb::Pruned pruned,
                   (pruning.db().empty() ? PruneJobs : PruneVersions)(coordinator, pruning));
  const bool erased = !pruning.dry_run() && pruned.jobs_size() + pruned.versions_size() > 0;
  if (erased) RETURN_IF_ERROR(coordinator.Compact());
  return pruned;
}

}  // namespace winnow
