// Where each problem of a tune stands, from its contests alone.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "core/space.h"
#include "core/statistics.h"
#include "proto/job.pb.h"
#include "proto/records.pb.h"
#include "reports/json.h"

namespace winnow {

// The job's contests, with a blank one in its place for each problem that has reached no device.
// The status outlives it.
class EveryContest : public std::vector<std::reference_wrapper<const pb::Contest>> {
 public:
  EveryContest(const pb::Job& job, const pb::JobStatus& status);
  EveryContest(EveryContest&&) noexcept = default;

 private:
  std::deque<pb::Contest> blanks_;
};

bool HasSeveralDeviceClasses(const pb::JobStatus& status);

// Null until a final has named one.
const pb::Ranking::Place* WinnerOf(const pb::Contest& contest);

// Whether the final could not tell some other config from the winner.
bool IsTie(const pb::Ranking& ranking);

// The deviation as a fraction of the median.
double Spread(const Summary& summary);

// The members "time_ns", "samples", "spread" and "summary".
void AddTiming(const pb::Summary& summary, Json& json);

// An element of "problems" in the command-line contract and in the tuning DB.
void AddStanding(const pb::Job& job, const pb::Contest& contest, const Space& space, Json& json);
// Its members, into an object that is open.
void AddStandingMembers(const pb::Job& job, const pb::Contest& contest, const Space& space,
                        Json& json);

}  // namespace winnow
