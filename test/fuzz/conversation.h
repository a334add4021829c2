#pragma once

#include <map>
#include <optional>

#include "proto/records.pb.h"
#include "reports/job_view.h"
#include "test/fuzz/spoiler.h"

namespace winnow::fuzz {

// A copy of what a store holds of a job.
struct JobCopy : JobView {
  const pb::Job& job() const override { return submitted; }
  const pb::JobStatus& status() const override { return state; }
  Status ForEachResult(const pb::Contest& contest, const Visit& visit) const override;
  StatusOr<pb::Result> ResultOf(const pb::Contest& contest, Index index) const override;
  StatusOr<std::string> ArtifactsOf(const pb::Contest&, Index) const override { return "archive"; }
  StatusOr<std::string> ConfigsOf(const pb::Contest& contest) const override;

  pb::Job submitted;
  pb::JobStatus state;
  std::map<std::pair<uint64_t, Index>, pb::Result> results;  // By contest.
  std::map<uint64_t, std::string> configs;                   // The same.
};

enum class JobKind { kSweep, kTune, kListed, kBench };

// Takes a small job through the real scheduler and store. The job and all that its workers say pass
// through the spoiler, which may also restart the scheduler. Nothing if the job was refused.
std::optional<JobCopy> Converse(JobKind kind, Spoiler& spoiler);

}  // namespace winnow::fuzz
