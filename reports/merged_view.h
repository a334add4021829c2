#pragma once

#include <vector>

#include "reports/job_view.h"
#include "reports/shard_reader.h"

namespace winnow {

// The shards of one job, as that job. Contests of the same problem and device class become one.
class MergedView : public JobView {
 public:
  // `job` is any shard's. The shards are all there, finished and in order.
  MergedView(pb::Job job, std::vector<ShardReader> shards);

  const pb::Job& job() const override { return job_; }
  const pb::JobStatus& status() const override { return status_; }
  Status ForEachResult(const pb::Contest& contest, const Visit& visit) const override;
  StatusOr<pb::Result> ResultOf(const pb::Contest& contest, Index index) const override;
  StatusOr<std::string> ArtifactsOf(const pb::Contest& contest, Index index) const override;

 private:
  // One shard's share of a contest.
  struct Part {
    size_t shard = 0;
    int contest = 0;
    uint32_t first_card = 0;  // Where its cards start among the merged contest's.
  };

  StatusOr<ShardReader::Cursor> Seek(const Part& part, Index from) const;
  // Null if the index's shard has no share of the contest.
  const Part* PartWith(const pb::Contest& contest, Index index) const;

  pb::Job job_;
  pb::JobStatus status_;
  std::vector<ShardReader> shards_;       // In order.
  std::vector<std::vector<Part>> parts_;  // By contest id.
};

}  // namespace winnow
