#include "backends/kernel/profiler.h"

#include <absl/cleanup/cleanup.h>

#include <climits>

#include "backends/artifacts.h"
#include "backends/description.h"
#include "backends/kernel/arena.h"
#include "backends/kernel/loaded_kernel.h"
#include "os/random.h"
#include "process/launcher.h"
#include "process/user.h"

namespace winnow {
namespace {

// All of a final's profiles travel in one message.
constexpr uint64_t kMostProfileBytes = 24 << 20;
constexpr size_t kMostLogBytes = 4 << 20;
constexpr const char* kLogName = "winnow-profiler.log";

Argv CommandOf(const pb::Kernel::Profiler& profiler, const Tools& tools) {
  Argv command;
  for (const std::string& word : profiler.command()) command.push_back(tools.Expand(word));
  return command;
}

}  // namespace

Status CheckProfiler(const pb::Kernel::Profiler& profiler, const Tools& tools) {
  if (profiler.command().empty()) return OkStatus();
  const std::string program = CommandOf(profiler, tools)[0];
  if (FindProgram(program, tools.Over(OwnEnvironment())["PATH"])) return OkStatus();
  return Broken("the profiler {} is not on this machine; install it, or put it on PATH", program);
}

StatusOr<std::string> RunProfiler(const pb::Kernel::Profiler& profiler, const DeviceInfo& device,
                                  const Workspace& workspace, pb::ProfiledRun run,
                                  const std::stop_token& stop) {
  const Path root = workspace.scratch / fmt::format("profile-{:x}", RandomId());
  const Path directory = root / "output";
  const Path file = root / "run";
  std::error_code error;
  const absl::Cleanup remove = [&] {
    {
      const AsCandidate as_candidate;
      remove_all(directory, error);
    }
    remove_all(root, error);
  };
  run.set_runtime(static_cast<uint32_t>(device.runtime));
  run.set_files(workspace.files);
  run.set_launches(profiler.launches());
  RETURN_IF_ERROR(MakeShownDirectory(root));
  RETURN_IF_ERROR(MakeLentDirectory(directory));
  RETURN_IF_ERROR(WriteFile(file, run.SerializeAsString()));
  RETURN_IF_ERROR(ShowToCandidates(file));

  Argv command = CommandOf(profiler, workspace.tools);
  const Path self = std::filesystem::read_symlink("/proc/self/exe", error);
  command.insert(command.end(), {self, kProfiledCommand, file});
  // It is a runner, and so gets a runner's variables: the GPU runtime may need any of them.
  Environment environment = Changed(workspace.tools.Over(OwnEnvironment()), device.environment);
  environment["PWD"] = directory;
  std::string log;
  ASSIGN_OR_RETURN(const Exit exit, Launcher().Run({.pipe = {command},
                                                    .environment = std::move(environment),
                                                    .directory = directory,
                                                    .timeout = Duration(profiler.timeout_ns()),
                                                    .on_line =
                                                        [&](std::string_view line) {
                                                          if (log.size() < kMostLogBytes)
                                                            (log += line) += '\n';
                                                        }},
                                                   stop));
  if (log.size() >= kMostLogBytes) log += "winnow: the rest is left out\n";
  log += fmt::format("winnow: {} {}\n", command[0], Describe(exit));
  return CollectArtifacts(directory, {Path()}, kMostProfileBytes, {{kLogName, log}});
}

Status LaunchProfiled(const Path& file) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file, INT_MAX));
  pb::ProfiledRun run;
  if (!run.ParseFromString(bytes) || run.problem().copies() == 0 ||
      run.runtime() > static_cast<uint32_t>(Runtime::kHost)) {
    return BadInput("{} is not a run to profile", file.string());
  }
  const auto runtime = static_cast<Runtime>(run.runtime());
  ASSIGN_OR_RETURN(const std::unique_ptr<Device> device,
                   runtime == Runtime::kHost ? OpenHost() : OpenGpu(runtime));
  ASSIGN_OR_RETURN(const auto arena, BufferArena::Create(*device, run.problem(), run.files()));
  ASSIGN_OR_RETURN(const auto kernel, LoadedKernel::Load(*device, *arena, run.load()));
  RETURN_IF_ERROR(arena->RestoreUsed());
  for (uint32_t i = 0; i < run.launches(); ++i) RETURN_IF_ERROR(kernel->Run(arena->NextCopy()));
  return OkStatus();
}

}  // namespace winnow
