#include "backends/rocmlir/results.h"

#include <absl/time/time.h>

#include <algorithm>

#include "backends/rocmlir/job.h"
#include "backends/rocmlir/job_work.h"
#include "proto/convert.h"
#include "proto/outcome.h"
#include "reports/contest_space.h"
#include "reports/standing.h"

namespace winnow::rocmlir {

double TFlopsOf(const Problem& problem, const pb::Summary& summary) {
  return problem.TFlops(static_cast<double>(std::max<uint64_t>(summary.median_ps(), 1)) / 1e3);
}

StatusOr<Results> Results::Of(const JobView& view) {
  Results results(view);
  ASSIGN_OR_RETURN(results.spaces_, SpacesOf(view.job()));
  return results;
}

StatusOr<Results::Subject> Results::SubjectOf(const pb::Contest& contest) const {
  const pb::Problem& problem = view_.job().problems(contest.problem());
  ASSIGN_OR_RETURN(Task task, TaskOf(problem));
  ASSIGN_OR_RETURN(const Dialect dialect, DialectOf(contest.method()));
  std::string key = IsModule(problem.name()) ? problem.name() : task.problem.Key(dialect);
  return Subject{std::move(task.problem), TargetOf(contest.device_class()), dialect,
                 std::move(key)};
}

StatusOr<DbRow> Results::RowOf(const pb::Contest& contest) const {
  pb::Rocmlir work;
  if (!work.ParseFromString(view_.WorkOf(contest))) return Broken("the job is damaged");
  const pb::Problem& problem = view_.job().problems(contest.problem());
  const Target target = TargetOf(contest.device_class());
  const pb::Ranking::Place& winner = *WinnerOf(contest);
  const Bindings config = NamedConfig(spaces_[contest.problem()], contest, winner.index());
  const int64_t listed_ms = contest.listing().unix_ms();
  const absl::Time start = absl::FromUnixMillis(
      listed_ms != 0 ? listed_ms : view_.status().record().submitted_unix_ms());
  DbRow row{.arch = target.arch,
            .compute_units = target.compute_units,
            .chiplets = target.chiplets,
            .key = problem.name(),
            .perf_config = winnow::ToString(config.at(0).value),
            .space = work.space(),
            .commit = work.commit(),
            .timestamp = absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", start, absl::UTCTimeZone()),
            .seconds = Seconds(Duration(contest.tally().device_ns())),
            .generator_flags = GeneratorFlagsOf(work)};
  pb::RocmlirFacts facts;
  if (facts.ParseFromString(contest.listing().facts()) && facts.has_imported()) {
    if (facts.imported().has_tflops()) row.tflops = facts.imported().tflops();
    row.timestamp = facts.imported().timestamp();
    row.seconds = facts.imported().seconds();
  }
  // A row that was imported may have only a key, and no time.
  if (problem.variables().empty() || problem.variables(0).value().text().empty()) return row;
  ASSIGN_OR_RETURN(Subject subject, SubjectOf(contest));
  row.key = std::move(subject.key);
  if (!row.tflops && winner.has_summary()) {
    row.tflops = TFlopsOf(subject.problem, winner.summary());
  }
  return row;
}

Status Results::ForEachConfig(
    const pb::Contest& contest,
    const std::function<Status(const std::string& config, const pb::Result&)>& visit) const {
  ASSIGN_OR_RETURN(const Space space, SpaceOf(view_, spaces_[contest.problem()], contest));
  return view_.ForEachResult(contest, [&](Index index, const pb::Result& result) {
    if (Deciding(result) == nullptr) return OkStatus();
    return visit(winnow::ToString(space.ConfigAt(index).at(0).value), result);
  });
}

}  // namespace winnow::rocmlir
