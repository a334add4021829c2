#include "backends/triton/read.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "backends/kernel/plan.h"
#include "backends/kernel/read_table.h"
#include "backends/parameters.h"
#include "backends/triton/imports.h"
#include "backends/triton/triton.h"
#include "core/expression.h"
#include "proto/convert.h"

namespace winnow {
namespace {

using Program = pb::Kernel::Program;

// The job's names and then the device's, for which any likely values will do here.
StatusOr<Scope> NamesOf(const pb::Job& job) {
  pb::DeviceClass device;
  device.set_compute_units(128);
  Scope scope{AllNames(job)};
  ASSIGN_OR_RETURN(scope.probes, FirstConfigs(job));
  for (const Binding& variable : DeviceVariables(device)) {
    scope.names.push_back(variable.name);
    for (Bindings& probe : scope.probes) probe.push_back(variable);
  }
  return scope;
}

Status ReadGrid(const Section& table, const Scope& scope, pb::Kernel::Launch& launch) {
  Status status = ReadDimensions(table, "grid", scope, *launch.mutable_grid());
  if (status.ok() || !RE2::PartialMatch(Message(status), R"(\bcdiv\()")) return status;
  return table.Error("grid", "there is no cdiv; for cdiv(a, b), write ceil(a / b)");
}

// The first to give a name counts.
void Pass(const std::string& name, const std::string& expression, bool optional, Program& program) {
  if (std::ranges::count(program.defines(), name, &pb::Kernel::Define::name) > 0) return;
  AddDefine(name, expression, program).set_optional(optional);
}

Status ReadSource(const Section& table, const Section& kernel_table, Program& program,
                  Draft& draft) {
  const Section& from = table.Has("source") ? table : kernel_table;
  const auto path_of = [&](const std::string& name) {
    return (table.directory() / name).lexically_normal();
  };
  std::string source;
  std::vector<std::string> names;
  RETURN_IF_ERROR(from.Require("source", source));
  RETURN_IF_ERROR(kernel_table.Get("files", names));
  std::vector<Path> files;
  for (const std::string& name : names) {
    if (!IsFile(files.emplace_back(path_of(name)))) {
      return kernel_table.Error("files", "{} is not a file", files.back().string());
    }
  }
  return At(from.Place("source"), AddPythonSources(path_of(source), files, program, draft));
}

Status ReadScalar(const Section& argument, const Scope& scope, Program& program) {
  static const RE2 object(R"(None|tl\.\w+)");
  if (argument.Has("type")) {
    return argument.Error("type",
                          "Triton takes a scalar's type from its value or from the kernel's "
                          "annotation; remove this");
  }
  RETURN_IF_ERROR(argument.Allow({"name", "value"}));
  std::string name;
  Value value;
  RETURN_IF_ERROR(argument.Require("name", name));
  RETURN_IF_ERROR(argument.Require("value", value));
  std::string expression = fmt::format("'{}'", ToString(value));
  if (!RE2::FullMatch(ToString(value), object)) {
    RETURN_IF_ERROR(scope.Get(argument, "value", Result::kAnything, expression));
  }
  Pass(name, expression, false, program);
  return OkStatus();
}

Status ReadCall(const Section& table, const Scope& scope, pb::Kernel& kernel, Draft& draft) {
  ASSIGN_OR_RETURN(const std::vector<Section> arguments, table.Tables("arguments"));
  std::vector<Section> tensors;
  std::set<std::string> names;
  for (const Section& argument : arguments) {
    std::string name;
    RETURN_IF_ERROR(argument.Require("name", name));
    if (!names.insert(name).second) {
      return argument.Error("name", "'{}' is given twice; remove one", name);
    }
    if (argument.Has("value") && !argument.Has("size")) {
      RETURN_IF_ERROR(ReadScalar(argument, scope, *kernel.mutable_program()));
    } else {
      tensors.push_back(argument);
    }
  }
  return ReadArguments(tensors, scope, kernel, draft);
}

// A parameter that neither the kernel nor an expression uses is most likely misspelt.
Status PassNames(const pb::Job& job, pb::Kernel& kernel) {
  Program& program = *kernel.mutable_program();
  std::vector<std::string> texts(kernel.launch().grid().begin(), kernel.launch().grid().end());
  for (const pb::Kernel::Define& define : program.defines()) texts.push_back(define.expression());
  std::set<std::string> used;
  for (const std::string& text : texts) {
    ASSIGN_OR_RETURN(const Expression expression, Expression::Parse(text));
    used.insert(expression.names().begin(), expression.names().end());
  }
  for (const pb::Parameter& parameter : job.space().parameters()) {
    Pass(parameter.name(), parameter.name(), used.contains(parameter.name()), program);
  }
  for (const std::string& name : VariableNames(job)) Pass(name, name, true, program);
  return OkStatus();
}

// Another kernel has constants and options of its own, and gets none of the job's parameters.
Status ReadOtherProgram(const Section& table, const Section& given, const pb::Job& job,
                        pb::Kernel& kernel, Bindings& config) {
  Program& program = *kernel.mutable_reference()->mutable_program();
  RETURN_IF_ERROR(table.Get(table.Has("function") ? "function" : "name", *program.mutable_name()));
  program.clear_defines();
  for (const std::string& name : given.Keys()) {
    if (!IsName(name)) return given.Error(name, "use only letters, digits and '_' in a name");
    Pass(name, name, false, program);
    if (std::ranges::count(config, name, &Binding::name) > 0) continue;
    config.push_back({name, {}});
    RETURN_IF_ERROR(given.Get(name, config.back().value));
  }
  for (const pb::Kernel::Define& define : kernel.program().defines()) {
    if (std::ranges::count(job.space().parameters(), define.name(), &pb::Parameter::name) == 0) {
      Pass(define.name(), define.expression(), true, program);
    }
  }
  return OkStatus();
}

Status ReadReference(const Section& kernel_table, Scope scope, pb::Kernel& kernel, Draft& draft) {
  ASSIGN_OR_RETURN(const Section table, kernel_table.Table("reference"));
  const bool function = table.Has("function");
  RETURN_IF_ERROR(function ? table.Allow({"function", "source"})
                           : table.Allow({"function", "source", "name", "config", "grid"}));
  const bool another = function || table.Has("name");
  if (!another && (!table.Has("config") || table.Has("source"))) {
    return table.Error("",
                       "give a Python 'function', the 'name' of another kernel, or just a 'config' "
                       "of this one");
  }
  RETURN_IF_ERROR(CheckComparable(table, kernel));
  ASSIGN_OR_RETURN(const Section given, table.Table("config"));
  const pb::Job& job = draft.job;
  if (!another) {
    RETURN_IF_ERROR(given.Allow(std::span(scope.names).first(job.space().parameters_size())));
  }
  ASSIGN_OR_RETURN(Bindings config, ReadReferenceConfig(given, another, scope, job));

  pb::Kernel::Reference& reference = *kernel.mutable_reference();
  *reference.mutable_program() = kernel.program();
  if (another) RETURN_IF_ERROR(ReadOtherProgram(table, given, job, kernel, config));
  RETURN_IF_ERROR(ReadSource(table, kernel_table, *reference.mutable_program(), draft));
  *reference.mutable_config() = ToProto(config);
  reference.set_is_function(function);
  if (function) return OkStatus();

  if (another && !table.Has("grid")) return table.Missing("grid");
  for (const Binding& binding : config) scope.names.push_back(binding.name);
  for (Bindings& probe : scope.probes) probe = ScopeOf(config, probe);
  *reference.mutable_launch() = kernel.launch();
  return ReadGrid(table, scope, *reference.mutable_launch());
}

}  // namespace

Status CheckTritonKeys(const Section& table) {
  return table.Allow(
      WithRunKeys({"source", "name", "files", "configs", "grid", "arguments", "reference"}));
}

Status AddPythonSources(const Path& source, const std::vector<Path>& files, Program& program,
                        Draft& draft) {
  if (source.extension() != ".py") {
    return BadInput("{} is not a Python file; its name must end in .py", source.string());
  }
  SourceTree tree = {.source = source, .headers = {files.begin(), files.end()}};
  RETURN_IF_ERROR(FindImports(tree));
  AddSources(tree, program, draft);
  return OkStatus();
}

Status ReadTritonTable(Section& table, Draft& draft) {
  RETURN_IF_ERROR(CheckTritonKeys(table));
  ASSIGN_OR_RETURN(const Scope scope, NamesOf(draft.job));
  pb::Kernel kernel = DefaultKernel();
  RETURN_IF_ERROR(table.Require("name", *kernel.mutable_program()->mutable_name()));
  RETURN_IF_ERROR(ReadSource(table, table, *kernel.mutable_program(), draft));
  if (!table.Has("grid")) return table.Missing("grid");
  RETURN_IF_ERROR(ReadGrid(table, scope, *kernel.mutable_launch()));
  RETURN_IF_ERROR(ReadTolerances(table, kernel));
  RETURN_IF_ERROR(ReadCall(table, scope, kernel, draft));
  RETURN_IF_ERROR(PassNames(draft.job, kernel));
  RETURN_IF_ERROR(ReadTiming(table, kernel));
  if (table.Has("reference")) RETURN_IF_ERROR(ReadReference(table, scope, kernel, draft));
  SetTritonWork(kernel, draft);
  return OkStatus();
}

}  // namespace winnow
