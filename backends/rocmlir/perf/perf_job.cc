#include "backends/rocmlir/perf/perf_job.h"

#include "backends/rocmlir/job.h"
#include "backends/rocmlir/named.h"

namespace winnow::rocmlir {

Status SetPerfWork(const pb::RocmlirPerf& work, pb::Job& job) {
  job.set_backend(kPerfBackend);
  job.set_db_subject(kBackend);
  job.set_work(work.SerializeAsString());
  job.clear_space();
  pb::Parameter& parameter = *job.mutable_space()->add_parameters();
  parameter.set_name(kPerfConfig);
  parameter.add_values()->set_text("");
  for (pb::Problem& problem : *job.mutable_problems()) {
    ASSIGN_OR_RETURN(const Task task, TaskOf(problem));
    pb::Binding& flops = *problem.add_variables();
    flops.set_name(kFlops);
    flops.mutable_value()->set_real(task.problem.Flops());
  }
  return OkStatus();
}

Status MakePerfSubject(pb::Job& tune) {
  pb::RocmlirPerf work;
  if (!work.mutable_tools()->ParseFromString(tune.work())) return BadInput("the job is unreadable");
  return SetPerfWork(work, tune);
}

void SetFunction(const std::string& function, pb::Problem& problem) {
  pb::Binding& note = *problem.add_notes();
  note.set_name(kFused);
  note.mutable_value()->set_text(function);
}

std::string FunctionOf(const pb::Problem& problem) { return Named(problem.notes(), kFused).text(); }

}  // namespace winnow::rocmlir
