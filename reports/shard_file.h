// The file in which one shard of a job leaves its results. docs/outputs.md gives the layout.
#pragma once

#include <memory>
#include <span>

#include "os/file.h"
#include "reports/job_view.h"

namespace winnow {

// Also the export format "shard". A whole job is its own only shard.
Status WriteShardFile(const JobView& view, const Sink& sink);

// The whole job, streamed from its shards' files, which must stay in place. Bad input, naming each,
// if any shard is missing, repeated, unfinished, damaged or from another job.
StatusOr<std::unique_ptr<JobView>> MergeShardFiles(std::span<const Path> files);

}  // namespace winnow
