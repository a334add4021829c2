#include "coordinator/bottleneck.h"

#include <algorithm>
#include <cmath>

namespace winnow {
namespace {

using namespace std::chrono_literals;

constexpr Duration kHalfLife = 2s;
constexpr Duration kGap = 1s;  // A shorter time without leases is just the change of a phase.

}  // namespace

void Bottleneck::Add(const pb::Activity::Job& spent) {
  running_ += Seconds(Duration(spent.running_ns()));
  compiling_ += Seconds(Duration(spent.compiling_ns()));
  behind_ += Seconds(Duration(spent.behind_ns()));
}

void Bottleneck::Age(Duration elapsed, pb::JobStatus::Bottleneck unserved) {
  const double kept = std::exp2(-Seconds(elapsed) / Seconds(kHalfLife));
  running_ *= kept;
  compiling_ *= kept;
  behind_ *= kept;
  unserved_for_ = std::exchange(unserved_, unserved) == unserved ? unserved_for_ + elapsed : 0s;
}

pb::JobStatus::Bottleneck Bottleneck::verdict() const {
  if (unserved_ != pb::JobStatus::UNKNOWN && unserved_for_ >= kGap) return unserved_;
  const double most = std::max({running_, compiling_, behind_});
  if (most == 0) return pb::JobStatus::UNKNOWN;
  if (most == running_) return pb::JobStatus::DEVICES;
  return most == compiling_ ? pb::JobStatus::COMPILING : pb::JobStatus::OTHER_JOBS;
}

bool Bottleneck::shut_out() const {
  return verdict() == pb::JobStatus::OTHER_JOBS &&
         (unserved_ == pb::JobStatus::OTHER_JOBS || behind_ > 10 * (running_ + compiling_));
}

}  // namespace winnow
