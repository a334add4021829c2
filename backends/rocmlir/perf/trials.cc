#include "backends/rocmlir/perf/trials.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "backends/rocmlir/failure.h"
#include "backends/rocmlir/perf/perf_job.h"
#include "backends/rocmlir/perf/profile.h"
#include "process/user.h"

namespace winnow::rocmlir {
namespace {

constexpr int kRepeats = 100;

constexpr uint64_t kLargestProfile = 64 << 20;
constexpr int kNotApplicableStatus = 2;  // Of rocmlirTriton's compiler.

// ROCm's bin/`name`.
std::string RocmTool(const Installation& tools, std::string_view name) {
  const std::string root = tools.LaunchOf({}).environment["ROCM_PATH"];
  return Path(root.empty() ? "/opt/rocm" : root) / "bin" / name;
}

// A trial of which each sample is one process on the GPU.
class ProcessTrial : public Trial {
 public:
  ProcessTrial(Rig& rig, size_t placement)
      : driver_(*rig.driver), tools_(driver_.installation()), gpu_(rig.gpus[placement]) {}

  std::optional<uint64_t> Key() const final { return std::nullopt; }

  StatusOr<Step> Time(int count, std::stop_token stop) final {
    Step step;
    for (int i = 0; i < count && !step.failure; ++i) RETURN_IF_ERROR(Sample(step, stop));
    return step;
  }

 protected:
  // Adds a sample or a failure.
  virtual Status Sample(Step& step, const std::stop_token& stop) = 0;

  Launch OnGpu(std::vector<Argv> pipe, const Path& directory) const {
    Launch launch = tools_.LaunchOf(std::move(pipe), &gpu_);
    launch.directory = directory;
    launch.timeout = std::chrono::seconds(driver_.work().gpu_run_timeout_s());
    return launch;
  }

  static void Conclude(const Exit& exit, std::optional<double> time_ns, const std::string& tool,
                       std::string reproduce, Step& step) {
    step.device += exit.wall;
    if (exit.ok() && time_ns) {
      step.samples_ns.push_back(*time_ns);
      return;
    }
    pb::Failure& failure = step.failure.emplace(FailureOf(exit, tool, pb::RUN_ERROR, "run"));
    if (exit.ok()) failure.set_message(tool + " gave no time");
    failure.set_on_card(!exit.ok());
    failure.set_reproduce(std::move(reproduce));
  }

  Driver& driver_;
  const Installation& tools_;
  const DeviceInfo& gpu_;
};

class Profiled final : public ProcessTrial {
 public:
  Profiled(Rig& rig, size_t problem, size_t placement, std::string perf_config,
           std::string function, std::atomic<bool>& counts)
      : ProcessTrial(rig, placement),
        subject_(rig.SubjectOf(problem, placement)),
        perf_config_(std::move(perf_config)),
        function_(std::move(function)),
        counts_(counts) {}

  Need need() const override { return compiled_ ? Need::kNothing : Need::kHost; }

  StatusOr<Step> RunStage(std::stop_token stop) override {
    compiled_ = true;
    const std::vector<Argv> pipe = Compiler();
    Launch launch = tools_.LaunchOf(pipe);
    ASSIGN_OR_RETURN(const Fd module, Prepare());
    launch.directory = folder_.path();
    launch.stdout_fd = module.get();
    launch.timeout = std::chrono::seconds(driver_.work().compile_timeout_s());
    ASSIGN_OR_RETURN(const Exit exit, tools_.Run(launch, stop));
    Step step{.host = exit.wall};
    if (exit.ok()) return step;
    const bool refused = tools_.dialect().triton() && exit.status == kNotApplicableStatus;
    const std::string tool = Path(pipe[exit.command][0]).filename();
    step.failure = refused ? Inapplicable() : FailureOf(exit, tool, pb::COMPILE_ERROR, "compile");
    step.failure->set_reproduce(PipeText(pipe));
    return step;
  }

  // Counting disturbs the times, so it has a run of its own.
  StatusOr<Step> Verify(std::stop_token stop) override {
    if (counts_ && HasBankConflictColumn(subject_.task.problem.operation())) {
      const Folder results(folder_.path() / "results");
      ASSIGN_OR_RETURN(const Exit exit, tools_.Run(Runner({"-i", kCounterList}), stop));
      conflicts_ = BankConflicts(Read("results/pmc_1/run_counter_collection.csv"));
      if (!exit.ok()) counts_ = false;
    }
    if (!function_.empty()) return Step();
    return driver_.Verify(subject_, perf_config_, gpu_, stop);
  }

  Bindings counters() const override {
    return conflicts_ ? Bindings{{kBankConflicts, *conflicts_}} : Bindings();
  }

 private:
  static constexpr const char* kModule = "module.mlir";
  static constexpr const char* kCounterList = "counters.txt";

  StatusOr<Fd> Prepare() const {
    const AsCandidate as_candidate;
    RETURN_IF_ERROR(MakePrivateDirectory(folder_.path()));
    RETURN_IF_ERROR(
        WriteFile(folder_.path() / kCounterList, fmt::format("pmc: {}\n", kBankConflicts)));
    return OpenFile(folder_.path() / kModule, O_WRONLY | O_CREAT | O_EXCL);
  }

  std::string Read(const char* name) const {
    const AsCandidate as_candidate;
    return ReadFile(folder_.path() / name, kLargestProfile).value_or("");
  }

  std::vector<Argv> Compiler() const {
    if (!function_.empty()) {
      return {tools_.Tool("rocmlir-gen",
                          {"-ph", "-fut=" + function_ + "_wrapper", "--perf_config=" + perf_config_,
                           driver_.files() / subject_.task.module}),
              tools_.Tool("rocmlir-driver",
                          {"-host-pipeline", tools_.dialect().triton() ? "backend" : "mhal,runner",
                           "-kernel-pipeline", "full"})};
    }
    Argv generator = driver_.Generator(subject_, perf_config_, kRepeats);
    generator.emplace_back("-ph");
    return {generator, tools_.Tool("rocmlir-driver", {"-c"})};
  }

  Argv Profiler(Argv options = {}) const {
    options.insert(options.begin(), RocmTool(tools_, "rocprofv3"));
    options.insert(options.end(),
                   {"--kernel-trace", "--stats", "-f", "csv", "-d", "results", "-o", "run", "--"});
    std::ranges::move(tools_.Runner(), std::back_inserter(options));
    return options;
  }

  Launch Runner(Argv options = {}) const {
    return OnGpu({{"cat", kModule}, Profiler(std::move(options))}, folder_.path());
  }

  Status Sample(Step& step, const std::stop_token& stop) override {
    const Folder results(folder_.path() / "results");
    ASSIGN_OR_RETURN(const Exit exit, tools_.Run(Runner(), stop));
    Conclude(exit, KernelTimeNs(Read("results/run_kernel_stats.csv")), "rocprofv3",
             PipeText(Compiler()) + " | " + PipeText({Profiler()}), step);
    return OkStatus();
  }

  const Subject subject_;
  const std::string perf_config_;
  const std::string function_;
  std::atomic<bool>& counts_;
  const Folder folder_ = driver_.NewFolder();
  bool compiled_ = false;
  std::optional<double> conflicts_;
};

// A conv's key is a command line of MIOpenDriver's, but for its layouts: those have no place for
// the group, and are all NCHW or all NHWC. Empty for a problem that has others.
Argv MiopenArguments(const Problem& problem) {
  const std::string key = problem.Name();
  Argv words = absl::StrSplit(key.substr(0, key.find(" -supportsSplitK")), ' ');
  std::set<std::string> layouts;
  for (const char* flag : {"-f", "-I", "-O"}) {
    std::string& layout = *++std::ranges::find(words, flag);
    layout = absl::StrReplaceAll(layout, {{"G", ""}, {"0", "H"}, {"1", "W"}});
    layouts.insert(layout);
  }
  if (layouts.size() > 1 || !(layouts.contains("NCHW") || layouts.contains("NHWC"))) return {};
  words.insert(words.end(), {"-V", "0", "-t", "1"});
  return words;
}

class Library final : public ProcessTrial {
 public:
  Library(Rig& rig, size_t placement, Argv command)
      : ProcessTrial(rig, placement), command_(std::move(command)) {}

  Need need() const override { return Need::kNothing; }
  StatusOr<Step> RunStage(std::stop_token /*stop*/) override { return Step(); }
  StatusOr<Step> Verify(std::stop_token /*stop*/) override { return Step(); }

 private:
  Status Sample(Step& step, const std::stop_token& stop) override {
    if (command_.empty()) {
      step.failure = Inapplicable();
      step.failure->set_message("MIOpen has no such layouts");
      return OkStatus();
    }
    LibraryOutput output;
    Launch launch = OnGpu({command_}, driver_.scratch());
    launch.on_line = [&](std::string_view line) { output.Read(line); };
    ASSIGN_OR_RETURN(const Exit exit, tools_.Run(launch, stop));
    Conclude(exit, output.time_ns, Path(command_[0]).filename(), PipeText({command_}), step);
    // hipBLASLt's driver would otherwise try every algorithm for each sample.
    if (!output.algorithm.empty() && !std::exchange(searched_, true)) {
      command_.insert(command_.end(), {"--algo-index", output.algorithm});
    }
    return OkStatus();
  }

  Argv command_;  // Empty if the library cannot take the problem.
  bool searched_ = false;
};

}  // namespace

std::unique_ptr<Trial> ProfiledTrial(Rig& rig, size_t problem, size_t placement,
                                     std::string perf_config, std::string function,
                                     std::atomic<bool>& counts) {
  return std::make_unique<Profiled>(rig, problem, placement, std::move(perf_config),
                                    std::move(function), counts);
}

std::unique_ptr<Trial> LibraryTrial(Rig& rig, size_t problem, size_t placement,
                                    std::string_view library) {
  const Installation& tools = rig.driver->installation();
  const Subject subject = rig.SubjectOf(problem, placement);
  Argv command;
  if (library == kMiopen) {
    command = MiopenArguments(subject.task.problem);
    if (!command.empty()) command.insert(command.begin(), RocmTool(tools, "MIOpenDriver"));
  } else {
    command = tools.Tool(
        library == kCk ? "ck-gemm-benchmark-driver" : "hipblaslt-benchmark-driver",
        subject.task.problem.GeneratorArguments(subject.target, tools.dialect(), "", kRepeats));
  }
  return std::make_unique<Library>(rig, placement, std::move(command));
}

}  // namespace winnow::rocmlir
