#pragma once

#include <functional>
#include <map>
#include <optional>

#include "proto/records.pb.h"
#include "reports/job_view.h"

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

struct Meddler {
  // Sees the submission and all that workers say, and may change it.
  std::function<void(google::protobuf::Message&)> change = [](google::protobuf::Message&) {};
  // Asked at each lease. The scheduler is restarted once at most.
  std::function<bool()> restarts = [] { return false; };
};

// Takes a small job through the real scheduler and store. Nothing if the job was refused.
std::optional<JobCopy> Converse(JobKind kind, const Meddler& meddler = {});

}  // namespace winnow::fuzz
