// Finds the values that a group of failures shares and the passes lack.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/series.h"
#include "reports/candidate.h"

namespace winnow {

// The ways in which a job's candidates differ: its parameters, its problems' variables, the
// problem and the device class. A candidate is a point, with a position along each.
class Axes {
 public:
  // `space` is that of any problem.
  Axes(const JobView& view, const Space& space);

  const std::vector<Parameter>& all() const { return axes_; }
  std::vector<uint32_t> PointOf(const Candidate& candidate) const;

 private:
  std::vector<Parameter> axes_;
  // By contest: its positions along the axes that follow the parameters.
  absl::flat_hash_map<const pb::Contest*, std::vector<uint32_t>> settings_;
};

// Give it every failure of one group, then every pass. Its memory does not grow with either.
class Traits {
 public:
  void AddFailure(std::span<const uint32_t> point);
  // False if the failures share nothing, and the passes are not needed.
  bool EndFailures(const Axes& axes);
  void AddPass(std::span<const uint32_t> point);

  // Tells the group what it shares, but for each condition that keeps out no pass which the others
  // let in. It shares nothing unless they keep out at least half of the passes.
  void Explain(const Axes& axes, pb::FailureGroup& group) const;

 private:
  // The failures' positions along one axis: a few, or all from `low` to `high`.
  struct Extent {
    size_t axis = 0;
    std::vector<uint32_t> few;  // Ascending. Empty once there were too many.
    uint32_t low = 0;
    uint32_t high = 0;

    uint64_t size() const { return few.empty() ? uint64_t{high} - low + 1 : few.size(); }
    bool Holds(uint32_t position) const;
    std::string Text(const Parameter& parameter) const;
  };

  std::vector<Extent> extents_;  // After EndFailures: those worth testing, the narrowest first.
  // How many passes lie outside exactly the extents whose bits are set.
  absl::flat_hash_map<uint32_t, uint64_t> passes_;
};

}  // namespace winnow
