#include "backends/rocmlir/job.h"

#include <algorithm>

#include "backends/rocmlir/named.h"
#include "core/arch.h"
#include "core/digest.h"
#include "proto/convert.h"

namespace winnow::rocmlir {
namespace {

constexpr std::string_view kMark = "; dialect ";

std::string Word(const Target& target) {
  return fmt::format("[{}/{}/{}]", target.arch, target.compute_units, target.chiplets);
}

}  // namespace

pb::Problem ToJobProblem(const ListedProblem& listed, std::span<const Target> except) {
  const Problem& problem = listed.problem;
  const std::string key = problem.Name();
  Bindings notes;
  if (!listed.module.empty()) notes.push_back({"module", ModuleFileName(listed.module)});
  if (listed.needs != 0) notes.push_back({"needs", int64_t{listed.needs}});
  if (problem.priority() != 0) notes.push_back({"priority", int64_t{problem.priority()}});
  std::string targets;
  for (const Target& target : except) targets += Word(target);
  if (!targets.empty()) notes.push_back({"except", targets});

  pb::Problem message;
  message.set_name(listed.module.empty() ? key : listed.module);
  *message.mutable_variables() = ToProto(Bindings{{"op", std::string(Name(problem.operation()))},
                                                  {"type", std::string(problem.data_type())},
                                                  {"key", key}});
  *message.mutable_notes() = ToProto(notes);
  return message;
}

StatusOr<Task> TaskOf(const pb::Problem& problem) {
  ASSIGN_OR_RETURN(const Operation operation,
                   ParseOperation(Named(problem.variables(), "op").text()));
  const std::string line =
      fmt::format("{} -perf_priority {}", Named(problem.variables(), "key").text(),
                  Named(problem.notes(), "priority").integer());
  ASSIGN_OR_RETURN(Problem parsed, Problem::Parse(operation, line));
  return Task{std::move(parsed), Named(problem.notes(), "module").text()};
}

bool Wanted(const pb::Problem& problem, const Target& target, const Dialect& dialect) {
  const auto needs = static_cast<Needs>(Named(problem.notes(), "needs").integer());
  const std::string& except = Named(problem.notes(), "except").text();
  return (needs == 0 || (needs & ~NeedsMetBy(target, dialect)) == 0) &&
         (except.empty() || except.find(Word(target)) == std::string::npos);
}

std::string ModuleFileName(std::string_view module) {
  return fmt::format("modules/{:016x}.mlir", Digest().Add(module).Short());
}

pb::Problem ProbeProblem() {
  pb::Problem problem = ToJobProblem(
      {*Problem::Parse("-t f32 -out_datatype f32 -transA 0 -transB 0 -g 1 -m 64 -n 64 -k 64")});
  *problem.mutable_notes() = ToProto(Bindings{{"probe", true}});
  return problem;
}

bool IsProbe(const pb::Problem& problem) { return Named(problem.notes(), "probe").flag(); }

Target TargetOf(const pb::DeviceClass& device_class) {
  uint32_t chiplets = device_class.chiplets();
  if (chiplets == 0) {  // As in the older layouts of a DB.
    const StatusOr<Arch> arch = ParseArch(device_class.arch());
    chiplets = arch.ok() ? arch->chip->ChipletsWith(device_class.compute_units()) : 1;
  }
  return {device_class.arch(), static_cast<int>(device_class.compute_units()),
          static_cast<int>(chiplets)};
}

std::string DialectMark(const Dialect& dialect) { return std::string(kMark) + ToString(dialect); }

StatusOr<Dialect> DialectOf(std::string_view method) {
  const size_t mark = method.rfind(kMark);
  if (mark == std::string_view::npos) return Broken("the job does not say which tools it ran on");
  return ParseDialect(method.substr(mark + kMark.size()));
}

}  // namespace winnow::rocmlir
