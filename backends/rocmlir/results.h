#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "backends/rocmlir/tuning_db.h"
#include "core/space.h"
#include "reports/job_view.h"

namespace winnow::rocmlir {

double TFlopsOf(const Problem& problem, const pb::Summary& summary);

// What the files say of each contest of a job. The view outlives it.
class Results {
 public:
  // What a contest is of.
  struct Subject {
    Problem problem;
    Target target;
    Dialect dialect;
    std::string key;  // In the DB.
  };

  static StatusOr<Results> Of(const JobView& view);

  StatusOr<Subject> SubjectOf(const pb::Contest& contest) const;
  // The contest has a winner.
  StatusOr<DbRow> RowOf(const pb::Contest& contest) const;
  // Visits each config that has an outcome, in the space's order.
  Status ForEachConfig(
      const pb::Contest& contest,
      const std::function<Status(const std::string& config, const pb::Result&)>& visit) const;

 private:
  explicit Results(const JobView& view) : view_(view) {}

  const JobView& view_;
  std::vector<Space> spaces_;
};

}  // namespace winnow::rocmlir
