#include "backends/kernel/read.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "backends/kernel/read_arguments.h"
#include "backends/kernel/read_defaults.h"
#include "backends/kernel/read_files.h"
#include "backends/kernel/read_table.h"
#include "backends/parameters.h"
#include "core/expression.h"
#include "core/suggestion.h"
#include "proto/convert.h"

namespace winnow {
namespace {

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
