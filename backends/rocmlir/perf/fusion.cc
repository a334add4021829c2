#include "backends/rocmlir/perf/fusion.h"

#include "backends/rocmlir/job.h"
#include "backends/rocmlir/job_work.h"
#include "backends/rocmlir/mlir_inputs.h"
#include "backends/rocmlir/perf/perf_job.h"
#include "backends/rocmlir/perf_config.h"
#include "db/rows.h"
#include "proto/convert.h"

namespace winnow::rocmlir {

StatusOr<std::vector<std::string>> AddFusionTests(const Path& build_dir, const Path& directory,
                                                  Draft& draft) {
  pb::Options& options = *draft.job.mutable_options();
  if (options.archs_size() > 1)
    return BadInput("fusion tests are lowered for one chip; run each --arch apart");
  ASSIGN_OR_RETURN(const Installation tools, Installation::Open(build_dir));
  ASSIGN_OR_RETURN(const std::string chip, ChipToLowerFor(options));
  if (options.archs().empty()) options.add_archs(chip);
  ASSIGN_OR_RETURN(FusionTests found, ReadFusionTests(tools, directory, chip));
  if (found.tests.empty()) {
    return BadInput("{} has no test to time; {}", directory.string(), found.warnings[0]);
  }
  for (const FusionTest& test : found.tests) {
    ASSIGN_OR_RETURN(Problem problem, Problem::Parse(test.key));
    ASSIGN_OR_RETURN(draft.files[ModuleFileName(test.file.native())],
                     tools.Output(tools.LaunchOf(Lowering(tools, test, chip))));
    pb::Problem& added = *draft.job.add_problems() =
        ToJobProblem({.problem = std::move(problem), .module = test.file});
    SetFunction(test.function, added);
  }
  return std::move(found.warnings);
}

StatusOr<std::vector<std::string>> BareNames(const pb::Job& job) {
  std::vector<std::string> names;
  for (const pb::Problem& problem : job.problems()) {
    ASSIGN_OR_RETURN(const Task task, TaskOf(problem));
    names.push_back(task.problem.Name());
  }
  return names;
}

StatusOr<pb::Db> RowsForTests(const pb::Db& db, const pb::Job& job) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, BareNames(job));
  const RowIndex index(db);
  pb::Db tests;
  *tests.mutable_sources() = db.sources();
  for (int test = 0; test < job.problems_size(); ++test) {
    for (const int position : index.Of("", names[test])) {
      pb::DbRow& row = *tests.add_rows() = db.rows(position);
      row.set_problem(job.problems(test).name());
      pb::Value& config = *row.mutable_config(0)->mutable_value();
      config.set_text(WithoutSplitK(config.text()));
    }
  }
  return tests;
}

void AddFusedContender(pb::Bench& bench) {
  *bench.add_contenders() = bench.contenders(0);
  pb::Contender& fused = *bench.mutable_contenders(0);
  fused.set_name(kFused);
  const BindingsProto mark = ToProto(Bindings{{kFused, true}});
  fused.mutable_config()->MergeFrom(mark);
  if (!fused.has_db()) return;
  for (pb::DbRow& row : *fused.mutable_db()->mutable_rows()) row.mutable_config()->MergeFrom(mark);
}

}  // namespace winnow::rocmlir
