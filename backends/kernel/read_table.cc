#include "backends/kernel/read_table.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "backends/kernel/element_type.h"
#include "backends/kernel/read.h"
#include "backends/kernel/read_arguments.h"
#include "backends/kernel/read_defaults.h"
#include "backends/kernel/read_files.h"
#include "backends/kernel/read_profiler.h"
#include "backends/parameters.h"
#include "backends/size.h"
#include "core/expression.h"
#include "core/suggestion.h"
#include "proto/convert.h"

namespace winnow {
namespace {

using Buffer = pb::Kernel::Buffer;
using Program = pb::Kernel::Program;
using Strings = google::protobuf::RepeatedPtrField<std::string>;

// What [kernel.reference] may say too, where it differs from the kernel.
std::vector<std::string> ProgramKeys(std::initializer_list<std::string> others) {
  std::vector<std::string> keys = {"source",  "name",        "include",      "headers",
                                   "options", "hip_options", "cuda_options", "defines",
                                   "grid",    "block",       "shared_bytes"};
  keys.insert(keys.end(), others);
  return keys;
}

Status ReadLanguage(const Section& table, pb::Kernel& kernel) {
  const std::array<std::string, 6> names = {"gpu", "hip", "cuda", "host", "cpu", "c++"};
  size_t position = 0;
  RETURN_IF_ERROR(table.GetChoice("language", names, position));
  kernel.set_language(position < 3 ? pb::Kernel::GPU : pb::Kernel::HOST);
  return OkStatus();
}

Status GetStrings(const Section& table, std::string_view key, Strings& out) {
  std::vector<std::string> strings(out.begin(), out.end());
  RETURN_IF_ERROR(table.Get(key, strings));
  out.Assign(strings.begin(), strings.end());
  return OkStatus();
}

// `tree` has what the keys named so far: nothing, or for a reference, what the kernel's did.
StatusOr<SourceTree> ReadSources(const Section& table, SourceTree tree, Program& program,
                                 Draft& draft) {
  const auto path_of = [&](const std::string& name) {
    return (table.directory() / name).lexically_normal();
  };
  std::string source;
  std::vector<std::string> includes;
  std::vector<std::string> headers;
  RETURN_IF_ERROR(tree.source.empty() ? table.Require("source", source)
                                      : table.Get("source", source));
  RETURN_IF_ERROR(table.Get("include", includes));
  RETURN_IF_ERROR(table.Get("headers", headers));
  RETURN_IF_ERROR(GetStrings(table, "options", *program.mutable_options()));
  RETURN_IF_ERROR(GetStrings(table, "hip_options", *program.mutable_hip_options()));
  RETURN_IF_ERROR(GetStrings(table, "cuda_options", *program.mutable_cuda_options()));
  if (table.Has("source")) tree.source = path_of(source);
  for (const std::string& header : headers) tree.headers.insert(path_of(header));
  for (const std::string& include : includes) {
    if (std::error_code error; !is_directory(path_of(include), error)) {
      return table.Error("include", "{} is not a directory", path_of(include).string());
    }
    tree.include_directories.push_back(path_of(include));
  }
  RETURN_IF_ERROR(At(table.Place("options"), TakeIncludeOptions(table.directory(), program, tree)));

  SourceTree whole = tree;
  RETURN_IF_ERROR(At(table.Place("source"), FindHeaders(whole)));
  AddSources(whole, program, draft);
  return tree;
}

// A list of variables to define as themselves, or a table of names and expressions.
Status ReadDefines(const Section& table, const Scope& scope, Program& program) {
  const auto set = [&](const std::string& name, const std::string& expression) {
    auto& defines = *program.mutable_defines();
    const auto found = std::ranges::find(defines, name, &pb::Kernel::Define::name);
    (found != defines.end() ? *found : AddDefine(name, "", program)).set_expression(expression);
  };
  if (table.KindOf("defines") != Section::Kind::kTable) {
    std::vector<std::string> names;
    RETURN_IF_ERROR(table.Get("defines", names));
    for (const std::string& name : names) {
      if (std::ranges::count(scope.names, name) == 0) {
        return table.Error("defines",
                           "'{}' is not a variable ({}); to give a value, write "
                           "defines = {{ NAME = \"expression\" }}",
                           name, Suggestion(name, scope.names));
      }
      set(name, name);
    }
    return OkStatus();
  }
  ASSIGN_OR_RETURN(const Section defines, table.Table("defines"));
  for (const std::string& name : defines.Keys()) {
    if (!IsName(name)) return defines.Error(name, "use only letters, digits and '_' in a name");
    std::string expression;
    RETURN_IF_ERROR(scope.Get(defines, name, Result::kAnything, expression));
    set(name, expression);
  }
  return OkStatus();
}

Status ReadLaunch(const Section& table, pb::Kernel::Language language, const Scope& scope,
                  pb::Kernel::Launch& launch) {
  if (language == pb::Kernel::HOST) {
    for (const std::string_view key :
         {"grid", "block", "shared_bytes", "hip_options", "cuda_options"}) {
      if (table.Has(key)) return table.Error(key, "only a GPU kernel has this; remove it");
    }
    return OkStatus();
  }
  RETURN_IF_ERROR(ReadDimensions(table, "grid", scope, *launch.mutable_grid()));
  RETURN_IF_ERROR(ReadDimensions(table, "block", scope, *launch.mutable_block()));
  if (launch.grid().empty() || launch.block().empty()) {
    return table.Error("", "'{}' is missing; add it, or for a CPU function, language = \"host\"",
                       launch.grid().empty() ? "grid" : "block");
  }
  if (launch.shared_bytes().empty()) launch.set_shared_bytes("0");
  return scope.Get(table, "shared_bytes", Result::kInteger, *launch.mutable_shared_bytes());
}

Status ReadDeadlines(const Section& table, pb::Kernel::Deadlines& deadlines) {
  const bool by_phase = table.KindOf("timeout") == Section::Kind::kTable;
  ASSIGN_OR_RETURN(const Section from, by_phase ? table.Table("timeout") : table);
  if (by_phase) RETURN_IF_ERROR(from.Allow({"compile", "run", "verify", "setup"}));
  Status status;
  const auto read = [&](std::string_view phase, uint64_t default_ns) {
    Duration deadline(default_ns);
    status.Update(from.Get(by_phase ? phase : "timeout", deadline));
    return deadline.count();
  };
  deadlines.set_compile_ns(read("compile", deadlines.compile_ns()));
  deadlines.set_run_ns(read("run", deadlines.run_ns()));
  deadlines.set_verify_ns(read("verify", deadlines.verify_ns()));
  deadlines.set_setup_ns(read("setup", deadlines.setup_ns()));
  return status;
}

Status ReadReference(const Section& table, const SourceTree& tree, const Scope& scope,
                     pb::Kernel& kernel, Draft& draft) {
  RETURN_IF_ERROR(table.Allow(ProgramKeys({"config"})));
  if (!table.Has("name") && !table.Has("source") && !table.Has("config")) {
    return table.Error("", "give the 'name' or 'source' of a reference kernel, or a 'config'");
  }
  RETURN_IF_ERROR(CheckComparable(table, kernel));

  ASSIGN_OR_RETURN(const Section given, table.Table("config"));
  RETURN_IF_ERROR(given.Allow(std::span(scope.names).first(draft.job.space().parameters_size())));
  // A reference that is another function may leave parameters out, since it seldom uses them.
  const bool another = table.Has("name") || table.Has("source");
  ASSIGN_OR_RETURN(const Bindings config, ReadReferenceConfig(given, another, scope, draft.job));
  Scope fixed = scope;
  for (Bindings& probe : fixed.probes) std::ranges::copy(config, probe.begin());
  pb::Kernel::Reference& reference = *kernel.mutable_reference();
  *reference.mutable_config() = ToProto(config);
  Program& program = *reference.mutable_program() = kernel.program();
  RETURN_IF_ERROR(table.Get("name", *program.mutable_name()));
  RETURN_IF_ERROR(ReadSources(table, tree, program, draft).status());
  RETURN_IF_ERROR(ReadDefines(table, fixed, program));
  return ReadLaunch(table, kernel.language(), fixed, *reference.mutable_launch() = kernel.launch());
}

}  // namespace

Status ReadDimensions(const Section& table, std::string_view key, const Scope& scope,
                      Strings& out) {
  if (!table.Has(key)) return OkStatus();
  std::vector<Value> values;
  RETURN_IF_ERROR(table.Get(key, values));
  if (values.empty() || values.size() > 3) return table.Error(key, "give one to three dimensions");
  values.resize(3, int64_t{1});
  out.Clear();
  for (const Value& value : values) {
    const std::string& text = *out.Add() = ToString(value);
    RETURN_IF_ERROR(At(table.Place(key, out.size() - 1),
                       CheckExpression(text, Result::kInteger, scope.names, scope.probes)));
  }
  return OkStatus();
}

std::vector<std::string> WithRunKeys(std::vector<std::string> others) {
  others.insert(others.end(), {"tolerance", "flush_data_cache", "flush_instruction_cache",
                               "rotating_buffers", "rotating_bytes", "profiler", "timeout"});
  return others;
}

Status ReadTolerances(const Section& table, pb::Kernel& kernel) {
  ASSIGN_OR_RETURN(const Section tolerances, table.Table("tolerance"));
  if (tolerances.Has("absolute") || tolerances.Has("relative")) {
    for (int type = 0; type < pb::Kernel::Type_ARRAYSIZE; ++type) {
      if (!IsFloating(static_cast<pb::Kernel::Type>(type))) continue;
      RETURN_IF_ERROR(ReadTolerance(tolerances, *kernel.mutable_tolerances(type)));
    }
    return OkStatus();
  }
  for (const std::string& name : tolerances.Keys()) {
    const auto type = ParseElementType(name);
    RETURN_IF_ERROR(At(tolerances.Place(name), type.status()));
    ASSIGN_OR_RETURN(const Section tolerance, tolerances.Table(name));
    RETURN_IF_ERROR(ReadTolerance(tolerance, *kernel.mutable_tolerances(*type)));
  }
  return OkStatus();
}

Status ReadTiming(const Section& table, pb::Kernel& kernel) {
  constexpr int64_t kMaxCopies = 1024;
  bool data = false;
  bool instructions = false;
  int64_t copies = kernel.rotating_buffers();
  RETURN_IF_ERROR(table.Get("flush_data_cache", data));
  RETURN_IF_ERROR(table.Get("flush_instruction_cache", instructions));
  RETURN_IF_ERROR(table.GetWithin("rotating_buffers", 1, kMaxCopies, copies));
  kernel.set_flush_data_cache(data);
  kernel.set_flush_instruction_cache(instructions);
  kernel.set_rotating_buffers(copies);
  if (table.Has("rotating_buffers") && table.Has("rotating_bytes")) {
    return table.Error("rotating_bytes", "give either 'rotating_buffers' or 'rotating_bytes'");
  }
  uint64_t bytes = 0;
  RETURN_IF_ERROR(ReadSize(table, "rotating_bytes", bytes));
  kernel.set_rotating_bytes(bytes);
  RETURN_IF_ERROR(ReadProfiler(table, kernel));
  return ReadDeadlines(table, *kernel.mutable_deadlines());
}

StatusOr<Bindings> ReadReferenceConfig(const Section& given, bool optional, const Scope& scope,
                                       const pb::Job& job) {
  Bindings config;
  for (const pb::Parameter& message : job.space().parameters()) {
    const Parameter parameter = FromProto(message);
    Value value = scope.probes.empty() ? parameter.values[0] : scope.probes[0][config.size()].value;
    RETURN_IF_ERROR(optional || parameter.values.size() == 1
                        ? given.Get(parameter.name, value)
                        : given.Require(parameter.name, value));
    config.push_back({parameter.name, std::move(value)});
  }
  return config;
}

Status CheckComparable(const Section& table, const pb::Kernel& kernel) {
  const auto is_output = [](const pb::Kernel::Argument& argument) {
    const Buffer::Access access = argument.buffer().access();
    return access == Buffer::OUTPUT || access == Buffer::IN_OUT;
  };
  if (std::ranges::none_of(kernel.arguments(), is_output)) {
    return table.Error("", "there is nothing to compare; give a buffer access = \"output\"");
  }
  for (const pb::Kernel::Argument& argument : kernel.arguments()) {
    if (!argument.buffer().has_expected()) continue;
    return table.Error("", "'{}' has expected values too; remove one of the two", argument.name());
  }
  return OkStatus();
}

Status ReadKernelTable(Section& table, Draft& draft) {
  RETURN_IF_ERROR(table.Allow(WithRunKeys(ProgramKeys({"language", "arguments", "reference"}))));
  Scope scope{AllNames(draft.job)};
  ASSIGN_OR_RETURN(scope.probes, FirstConfigs(draft.job));

  pb::Kernel kernel = DefaultKernel();
  Program& program = *kernel.mutable_program();
  RETURN_IF_ERROR(ReadLanguage(table, kernel));
  RETURN_IF_ERROR(table.Get("name", *program.mutable_name()));
  if (program.name().empty()) return table.Missing("name");
  ASSIGN_OR_RETURN(const SourceTree tree, ReadSources(table, {}, program, draft));
  for (const pb::Parameter& parameter : draft.job.space().parameters()) {
    AddDefine(parameter.name(), parameter.name(), program);
  }
  RETURN_IF_ERROR(ReadDefines(table, scope, program));
  RETURN_IF_ERROR(ReadLaunch(table, kernel.language(), scope, *kernel.mutable_launch()));
  RETURN_IF_ERROR(ReadTolerances(table, kernel));
  ASSIGN_OR_RETURN(const std::vector<Section> arguments, table.Tables("arguments"));
  RETURN_IF_ERROR(ReadArguments(arguments, scope, kernel, draft));
  RETURN_IF_ERROR(ReadTiming(table, kernel));
  if (table.Has("reference")) {
    ASSIGN_OR_RETURN(const Section reference, table.Table("reference"));
    RETURN_IF_ERROR(ReadReference(reference, tree, scope, kernel, draft));
  }
  SetWork(kernel, draft);
  return OkStatus();
}

}  // namespace winnow
