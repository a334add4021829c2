#include "backends/rocmlir/driver.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "backends/rocmlir/bundle.h"
#include "backends/rocmlir/failure.h"
#include "process/shell_quote.h"
#include "process/user.h"
#include "proto/listing.h"

namespace winnow::rocmlir {
namespace {

using namespace std::chrono_literals;

constexpr Budget kFullBudget = {100, 25};
constexpr uint32_t kCompileTimeoutS = 600;
constexpr uint32_t kRunTimeoutS = 120;
constexpr uint32_t kVerifyTimeoutS = 600;
constexpr Duration kLongestStart = 60s;
constexpr Duration kLongestPass = 24h * 30;
// For a driver that says nothing until it has compiled a whole space: what a config may take.
constexpr Duration kSlowCompile = 10s;

}  // namespace

Step StepOf(Reading reading) {
  if (reading.samples_ns.empty()) return {.failure = Inapplicable()};
  return {.samples_ns = std::move(reading.samples_ns)};
}

Driver::Driver(Installation installation, pb::Rocmlir work, const Workspace& workspace,
               size_t threads)
    : installation_(std::move(installation)),
      work_(std::move(work)),
      limits_compiles_(work_.compile_timeout_s() != 0),
      files_(workspace.files),
      scratch_(workspace.scratch / "rocmlir"),
      threads_(threads) {
  if (work_.space().empty()) work_.set_space("full");
  if (work_.rep_ms() == 0) work_.set_rep_ms(kFullBudget.rep_ms);
  if (!work_.has_warmup_ms()) work_.set_warmup_ms(kFullBudget.warmup_ms);
  if (work_.compile_timeout_s() == 0) work_.set_compile_timeout_s(kCompileTimeoutS);
  if (work_.gpu_run_timeout_s() == 0) work_.set_gpu_run_timeout_s(kRunTimeoutS);
  if (work_.verify_timeout_s() == 0) work_.set_verify_timeout_s(kVerifyTimeoutS);
}

StatusOr<std::unique_ptr<Driver>> Driver::Open(Installation installation, pb::Rocmlir work,
                                               const Workspace& workspace, size_t threads) {
  const std::string build = installation.directory();
  if (!installation.DriverHas("benchmark-config")) {
    return Broken("{} has no {} that takes --benchmark-config; build a newer one", build,
                  kTuningDriver);
  }
  const bool triton = installation.dialect().triton();
  const auto lacks = [&](std::string_view what) {
    return Broken("the tools in {} have no {}", build, what);
  };
  if (work.space() == "greedy" && triton) return lacks("greedy space; theirs may have lfbo");
  if (work.space() == "lfbo" && !installation.DriverHas("lfbo-effort")) return lacks("lfbo space");
  if (work.verification() == pb::Rocmlir::GPU && triton) {
    return lacks("reference on the GPU; verify on the CPU");
  }
  if (work.flush_last_level_cache() && !installation.DriverHas("flush-last-level-cache")) {
    return lacks("--flush-last-level-cache");
  }
  std::unique_ptr<Driver> driver(
      new Driver(std::move(installation), std::move(work), workspace, threads));
  RETURN_IF_ERROR(MakeLentDirectory(driver->scratch_));
  return driver;
}

StatusOr<std::vector<std::string>> Driver::List(const Subject& subject, const std::string& space,
                                                const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::string text, Emit(subject, "--emit-tuning-space=" + space, stop));
  std::vector<std::string> configs;
  absl::flat_hash_set<absl::string_view> seen;
  for (const auto line : absl::StrSplit(text, absl::ByAnyChar("\r\n"), absl::SkipEmpty())) {
    if (seen.insert(line).second) configs.emplace_back(line);
  }
  if (configs.size() <= kMostListedConfigs) return configs;
  return absl::AbortedError(fmt::format("the space has over {} configs", kMostListedConfigs));
}

StatusOr<std::string> Driver::CompilerKey(const Subject& subject, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::string text, Emit(subject, "--emit-tuning-key", stop));
  return ProblemInKey(text);
}

StatusOr<pb::RocmlirBundle> Driver::Compile(const Subject& subject, const std::string& config,
                                            const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Path module, ModuleOf(subject, stop));
  const Folder folder = NewFolder();
  const Folder unfinished(folder.path().native() + ".tmp");
  Launch launch = installation_.LaunchOf({installation_.Tool(
      kTuningDriver, {"--compile-only=" + folder.path().native(), "--benchmark-config=" + config,
                      "--num-compile-threads=1", module})});
  launch.directory = scratch_;
  launch.timeout = compile_timeout();
  ASSIGN_OR_RETURN(const Exit exit, installation_.Run(launch, stop));
  pb::RocmlirBundle bundle;
  if (exit.ok()) {
    const AsCandidate as_candidate;
    bundle = ReadBundle(folder.path()).value_or(bundle);
  } else if (exit.kind != Exit::Kind::kExited || FailedToCompile(exit)) {
    *bundle.mutable_failure() = FailureOf(exit, kTuningDriver, pb::COMPILE_ERROR, "compile");
    bundle.mutable_failure()->set_reproduce(Reproduce(subject, config));
  } else if (FoundNothingApplicable(exit)) {
    *bundle.mutable_failure() = Inapplicable();
  }
  bundle.set_cpu_ns(exit.cpu.count());
  return bundle;
}

StatusOr<Viewed> Driver::TimeSpace(const Subject& subject, const std::string& space, size_t size,
                                   const Pass& pass, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Path module, ModuleOf(subject, stop));
  std::vector<std::string> arguments = {"--tuning-space=" + space};
  const auto add = [&](bool wanted, const char* option, const auto& value) {
    if (!wanted || !installation_.DriverHas(option)) return;
    arguments.push_back(fmt::format("--{}={}", option, value));
  };
  add(true, "num-compile-threads", threads_);
  add(work_.wait_for_compiles(), "wait-for-compiles", true);
  add(limits_compiles_, "perf-config-timeout", work_.compile_timeout_s());
  add(!work_.lfbo_effort().empty(), "lfbo-effort", work_.lfbo_effort());
  arguments.push_back(module);
  const bool all_first = installation_.dialect().triton() || work_.wait_for_compiles();
  const auto turns = static_cast<int64_t>(all_first ? size / threads_ : 0);
  return Run(std::move(arguments), compile_timeout() + turns * kSlowCompile, pass, stop);
}

StatusOr<Viewed> Driver::TimeBundles(std::span<const pb::RocmlirBundle* const> bundles,
                                     const Pass& pass, const std::stop_token& stop) {
  return RunBundles(bundles, {}, pass, stop);
}

StatusOr<Step> Driver::TimeOne(const Subject& subject, const std::string& config,
                               const pb::RocmlirBundle* bundle, const DeviceInfo& gpu,
                               Budget budget, const std::stop_token& stop) {
  if (config.empty()) return BadInput("a perf config is empty");
  std::optional<Reading> reading;
  const Pass pass{gpu, budget, Duration::max(), [&](Reading read) {
                    reading = std::move(read);
                    return true;
                  }};
  ASSIGN_OR_RETURN(const Viewed viewed, RunOne(subject, config, bundle, pass, stop));
  Step step;
  if (reading) {
    step = StepOf(*std::move(reading));
  } else {
    step.failure = Diagnose(viewed, bundle == nullptr);
    step.failure->set_reproduce(Reproduce(subject, config));
  }
  step.device = viewed.exit.wall;
  return step;
}

Argv Driver::Generator(const Subject& subject, std::string_view config,
                       std::optional<int> repeats) const {
  std::vector<std::string> arguments = subject.task.problem.GeneratorArguments(
      subject.target, installation_.dialect(), config, repeats);
  std::ranges::copy(work_.generator_flags(), std::back_inserter(arguments));
  return installation_.Tool("rocmlir-gen", std::move(arguments));
}

StatusOr<Path> Driver::ModuleOf(const Subject& subject, const std::stop_token& stop) {
  if (!subject.task.module.empty()) return files_ / subject.task.module;
  Argv generator = Generator(subject);
  const std::lock_guard lock(mutex_);
  if (const auto known = modules_.find(generator); known != modules_.end()) return known->second;
  ASSIGN_OR_RETURN(const std::string text,
                   installation_.Output(installation_.LaunchOf({generator}), stop));
  const Path path = scratch_ / fmt::format("{}.mlir", ++serial_);
  const AsCandidate as_candidate;
  RETURN_IF_ERROR(WriteFile(path, text));
  return modules_[std::move(generator)] = path;
}

StatusOr<std::string> Driver::Emit(const Subject& subject, const std::string& flag,
                                   const std::stop_token& stop) {
  Argv command = subject.task.module.empty()
                     ? Generator(subject)
                     : installation_.Tool("rocmlir-gen", {files_ / subject.task.module});
  command.push_back(flag);
  return installation_.Output(installation_.LaunchOf({std::move(command)}), stop);
}

std::vector<std::string> Driver::TimingOptions(Budget budget) const {
  std::vector<std::string> options = {"--num-iterations=10", "--warmup-iterations=1"};
  if (has_budgets()) {
    options = {fmt::format("--rep={}", budget.rep_ms),
               fmt::format("--warmup={}", budget.warmup_ms)};
  }
  options.insert(options.end(), {"--use-median", "--sleep-us=100"});
  if (work_.flush_last_level_cache()) options.emplace_back("--flush-last-level-cache");
  return options;
}

StatusOr<Viewed> Driver::Run(std::vector<std::string> arguments, Duration longest_compile,
                             const Pass& pass, const std::stop_token& stop) {
  std::vector<std::string> options = TimingOptions(pass.budget);
  if (installation_.DriverHas("show-all-measurements")) {
    options.emplace_back("--show-all-measurements");
  }
  arguments.insert(arguments.begin(), options.begin(), options.end());
  Launch launch =
      installation_.LaunchOf({installation_.Tool(kTuningDriver, std::move(arguments))}, &pass.gpu);
  launch.directory = scratch_;
  launch.timeout = std::min(pass.limit, kLongestPass);
  // The driver prints a config before it runs it, and ends the line afterwards.
  const Duration run = std::chrono::seconds(work_.gpu_run_timeout_s()) + pass.budget.total();
  const Viewer viewer{.on_line =
                          [&](std::string_view line) {
                            std::optional<Reading> reading = ParseReading(line);
                            return !reading || pass.on_reading(*std::move(reading));
                          },
                      .longest_line = run,
                      .longest_silence = longest_compile + run,
                      .before_output = pass.before_timing};
  ASSIGN_OR_RETURN(Viewed viewed, RunOnTerminal(installation_.launcher(), launch, viewer, stop));
  RETURN_IF_ERROR(CheckStarted(launch, viewed.exit));
  if (viewed.unbuffered) unbuffered_ = true;
  return viewed;
}

StatusOr<Viewed> Driver::RunOne(const Subject& subject, const std::string& config,
                                const pb::RocmlirBundle* bundle, const Pass& pass,
                                const std::stop_token& stop) {
  // This costs up to 40 ms of polling, which is too much for each config of a space.
  std::vector<std::string> arguments;
  if (installation_.DriverHas("gpu-run-timeout")) {
    arguments.push_back(fmt::format("--gpu-run-timeout={}", work_.gpu_run_timeout_s()));
  }
  if (bundle != nullptr) return RunBundles({&bundle, 1}, std::move(arguments), pass, stop);
  ASSIGN_OR_RETURN(const Path module, ModuleOf(subject, stop));
  arguments.insert(arguments.end(), {"--benchmark-config=" + config, module});
  return Run(std::move(arguments), compile_timeout(), pass, stop);
}

StatusOr<Viewed> Driver::RunBundles(std::span<const pb::RocmlirBundle* const> bundles,
                                    std::vector<std::string> arguments, const Pass& pass,
                                    const std::stop_token& stop) {
  const Folder folder = NewFolder();
  {
    const AsCandidate as_candidate;
    RETURN_IF_ERROR(WriteBundle(bundles, folder.path()));
  }
  arguments.push_back("--benchmark-artifacts=" + folder.path().native());
  return Run(std::move(arguments), std::min(kLongestStart, compile_timeout()), pass, stop);
}

std::string Driver::Reproduce(const Subject& subject, const std::string& config) const {
  Argv driver = installation_.Tool(kTuningDriver, TimingOptions(full()));
  driver.push_back("--benchmark-config=" + config);
  if (subject.task.module.empty()) return PipeText({Generator(subject), driver});
  driver.push_back(subject.task.module);
  return ShellQuote(driver);
}

}  // namespace winnow::rocmlir
