#include "backends/kernel/read_profiler.h"

#include <chrono>

namespace winnow {

pb::Kernel::Profiler ProfilerOf(const std::vector<std::string>& command) {
  pb::Kernel::Profiler profiler;
  profiler.mutable_command()->Assign(command.begin(), command.end());
  profiler.set_launches(1);
  profiler.set_timeout_ns(Duration(std::chrono::minutes(5)).count());
  return profiler;
}

Status ReadProfiler(const Section& table, pb::Kernel& kernel) {
  constexpr int64_t kMostLaunches = 100'000;
  if (!table.Has("profiler")) return OkStatus();
  const bool detailed = table.KindOf("profiler") == Section::Kind::kTable;
  ASSIGN_OR_RETURN(const Section from, detailed ? table.Table("profiler") : table);
  if (detailed) RETURN_IF_ERROR(from.Allow({"command", "launches", "timeout"}));
  const std::string_view key = detailed ? "command" : "profiler";
  std::vector<std::string> command;
  RETURN_IF_ERROR(from.GetCommand(key, command));
  if (command.empty() || command[0].empty()) {
    return from.Error(key, R"(name a program, as in ["rocprofv3", "--kernel-trace", "--"])");
  }
  pb::Kernel::Profiler& profiler = *kernel.mutable_profiler() = ProfilerOf(command);
  if (!detailed) return OkStatus();

  int64_t launches = profiler.launches();
  Duration timeout(profiler.timeout_ns());
  RETURN_IF_ERROR(from.GetWithin("launches", 1, kMostLaunches, launches));
  RETURN_IF_ERROR(from.Get("timeout", timeout));
  profiler.set_launches(launches);
  profiler.set_timeout_ns(timeout.count());
  return OkStatus();
}

}  // namespace winnow
