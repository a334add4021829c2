#pragma once

#include "core/units.h"
#include "proto/protocol.pb.h"

namespace winnow {

// What has held one job back over the last few seconds.
class Bottleneck {
 public:
  void Add(const pb::Activity::Job& spent);
  // Time passes. `unserved` is why the job holds no lease, or UNKNOWN if it holds some.
  void Age(Duration elapsed, pb::JobStatus::Bottleneck unserved);

  pb::JobStatus::Bottleneck verdict() const;
  // It gets next to nothing, since other jobs have it all.
  bool shut_out() const;

 private:
  // In card-seconds, the older the less.
  double running_ = 0;
  double compiling_ = 0;
  double behind_ = 0;
  pb::JobStatus::Bottleneck unserved_ = pb::JobStatus::UNKNOWN;
  Duration unserved_for_{0};
};

}  // namespace winnow
