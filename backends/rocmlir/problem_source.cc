#include "backends/rocmlir/problem_source.h"

#include "backends/rocmlir/job.h"
#include "backends/rocmlir/job_work.h"
#include "backends/rocmlir/mlir_inputs.h"

namespace winnow::rocmlir {

StatusOr<ProblemSource> ProblemSource::Read(SourceFlags given) {
  ProblemSource source(std::move(given));
  const SourceFlags& flags = source.flags_;
  if (!flags.test_dir.empty()) return source;
  ASSIGN_OR_RETURN(source.operation_, ParseOperation(flags.operation));
  if (!flags.configs_file.empty()) {
    ASSIGN_OR_RETURN(source.configs_, ReadConfigsFile(flags.configs_file));
    RETURN_IF_ERROR(source.ProblemsOn().status());
  } else if (!IsModule(flags.config)) {
    StatusOr<Problem> problem = Problem::Parse(source.operation_, flags.config);
    RETURN_IF_ERROR(At("--config, which is not expanded", problem.status()));
    source.single_ = ListedProblem{*std::move(problem)};
  }
  return source;
}

Status ProblemSource::OpenTools() {
  if (tools_) return OkStatus();
  ASSIGN_OR_RETURN(Installation tools, Installation::Open(flags_.build_dir, {}, flags_.dialect));
  tools_ = std::make_shared<Installation>(std::move(tools));
  return OkStatus();
}

Path ProblemSource::build_dir() const { return tools_->directory(); }

Dialect ProblemSource::dialect() const { return tools_->dialect(); }

StatusOr<std::vector<std::string>> ProblemSource::ReadMlir(const std::string& chip, Draft& draft) {
  if (!flags_.test_dir.empty()) {
    RETURN_IF_ERROR(OpenTools());
    ASSIGN_OR_RETURN(FusionConfigs found, ExtractFusionConfigs(*tools_, flags_.test_dir, chip));
    operation_ = found.operation;
    configs_ = std::move(found.text);
    return std::move(found.warnings);
  }
  if (IsModule(flags_.config)) {
    RETURN_IF_ERROR(OpenTools());
    ASSIGN_OR_RETURN(const ListedProblem listed,
                     AddModule(*tools_, flags_.config, flags_.config, draft));
    if (listed.problem.operation() != operation_) {
      return BadInput("{0} holds a {1}; give --op {1}", flags_.config,
                      Name(listed.problem.operation()));
    }
    single_ = listed;
  }
  return std::vector<std::string>();
}

StatusOr<std::vector<ListedProblem>> ProblemSource::ProblemsOn(
    std::optional<Target> target, std::optional<Dialect> dialect) const {
  if (!single_) {
    return ExpandConfigs(
        configs_, flags_.configs_file == "-" ? "stdin" : flags_.configs_file,
        {operation_, flags_.data_types, flags_.scale_types, std::move(target), dialect});
  }
  if (dialect && single_->module.empty()) {
    RETURN_IF_ERROR(At("--config", single_->problem.CheckDialect(*dialect)));
  }
  return std::vector{*single_};
}

}  // namespace winnow::rocmlir
