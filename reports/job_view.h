#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/status.h"
#include "core/units.h"
#include "proto/failure_groups.pb.h"
#include "proto/job.pb.h"
#include "proto/records.pb.h"

namespace winnow {

// A job in a store or a result file, as reports read it.
class JobView {
 public:
  using Visit = std::function<Status(Index, const pb::Result&)>;

  virtual ~JobView() = default;

  virtual const pb::Job& job() const = 0;
  virtual const pb::JobStatus& status() const = 0;

  // Streams the contest's candidates that have an outcome, by ascending index.
  virtual Status ForEachResult(const pb::Contest& contest, const Visit& visit) const = 0;
  // The same for at least those that failed or have artifacts. A store reads few others for it.
  virtual Status ForEachFailure(const pb::Contest& contest, const Visit& visit) const {
    return ForEachResult(contest, visit);
  }
  // A store answers without reading a large job's results again.
  virtual StatusOr<pb::FailureGroups> Failures() const;
  // Empty for a candidate that has not run.
  virtual StatusOr<pb::Result> ResultOf(const pb::Contest& contest, Index index) const = 0;
  // The archive of an attempt that has artifacts.
  virtual StatusOr<std::string> ArtifactsOf(const pb::Contest& contest, Index index) const = 0;
  // The backend's message behind one contest. The rows of a DB come from many jobs.
  virtual const std::string& WorkOf(const pb::Contest& /*contest*/) const { return job().work(); }
  // The packed configs of a listed space. Reports use SpaceOf, in reports/contest_space.h.
  virtual StatusOr<std::string> ConfigsOf(const pb::Contest& /*contest*/) const {
    return BadInput("only the store has the configs of a listed space; read the job from there");
  }
};

// Takes a report's bytes as they are made.
using Sink = std::function<Status(std::string_view)>;

}  // namespace winnow
