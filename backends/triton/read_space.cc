// The configs of a kernel's @triton.autotune, as a job's space.
#include "backends/triton/python.h"
#include "backends/triton/read.h"
#include "backends/triton/triton.h"
#include "device/discovery.h"
#include "proto/config_list.h"
#include "proto/convert.h"

namespace winnow {
namespace {

// The job's tools as far as this machine has them.
Tools LocalTools(const Draft& draft) {
  Tools tools = {.root = draft.tools};
  for (const pb::Toolchain::Variable& variable : draft.job.toolchain().environment()) {
    tools.variables[variable.name()] = tools.Expand(variable.value());
  }
  return tools;
}

StatusOr<pb::TritonReply> ListConfigs(const Path& source, const std::string& name,
                                      const Draft& draft) {
  Draft unsent;
  pb::Kernel::Program program;
  RETURN_IF_ERROR(AddPythonSources(source, {}, program, unsent));
  pb::TritonRequest request;
  request.set_task(pb::TritonRequest::LIST_CONFIGS);
  request.set_source(program.source());
  request.set_name(name);
  PythonOptions python = {.tools = LocalTools(draft)};
  python.directory = source.native().substr(0, source.native().size() - program.source().size());
  for (const auto& [variable, value] : python.tools.Over(OwnEnvironment())) {
    python.environment[variable] = value;
  }
  if (!draft.job.options().archs().empty()) python.arch = draft.job.options().archs(0);
  ASSIGN_OR_RETURN(pb::TritonReply reply, AskOnce(python, request, kImportTimeout));
  if (!reply.needs_target()) return reply;

  ASSIGN_OR_RETURN(const Discovery discovery, FindGpus());
  if (discovery.gpus.empty()) {
    return BadInput("{} asks which GPU there is, and this machine has none; name one with --arch",
                    program.source());
  }
  python.arch = discovery.gpus[0].device_class.arch();
  return AskOnce(python, request, kImportTimeout);
}

// All configs have the same names in the same order. One that is repeated counts once.
pb::Space SpaceOf(const pb::TritonReply& reply) {
  ConfigList list;
  for (const auto& config : reply.configs()) {
    std::vector<Value> values;
    for (const pb::Binding& binding : config.bindings())
      values.push_back(FromProto(binding.value()));
    list.Add(values);
  }
  std::vector<std::string> names;
  for (const pb::Binding& binding : reply.configs(0).bindings()) names.push_back(binding.name());
  return list.ToSpace(names);
}

}  // namespace

Status ReadTritonSpace(const Section& table, Draft& draft) {
  if (!table.Has("configs")) return OkStatus();
  RETURN_IF_ERROR(CheckTritonKeys(table));
  std::string configs;
  std::string source;
  std::string name;
  RETURN_IF_ERROR(table.Get("configs", configs));
  RETURN_IF_ERROR(table.Require("source", source));
  RETURN_IF_ERROR(table.Require("name", name));
  if (configs != "autotune") {
    return table.Error("configs", "write \"autotune\", or remove this and list [parameters]");
  }
  if (!draft.job.space().parameters().empty()) {
    return table.Error("configs", "the job has parameters too; remove one of the two");
  }
  const auto reply = ListConfigs((table.directory() / source).lexically_normal(), name, draft);
  RETURN_IF_ERROR(At(table.Place("configs"), reply.status()));
  *draft.job.mutable_space() = SpaceOf(*reply);
  return OkStatus();
}

}  // namespace winnow
