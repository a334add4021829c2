#include "backends/kernel/read_table.h"

#include <algorithm>
#include <utility>

#include "backends/kernel/element_type.h"
#include "backends/kernel/read_profiler.h"
#include "backends/size.h"
#include "proto/convert.h"

namespace winnow {
namespace {

using Buffer = pb::Kernel::Buffer;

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

}  // namespace

Status ReadDimensions(const Section& table, std::string_view key, const Scope& scope,
                      google::protobuf::RepeatedPtrField<std::string>& out) {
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

}  // namespace winnow
