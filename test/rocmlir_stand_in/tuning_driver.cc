#include <unistd.h>

#include <algorithm>
#include <set>

#include "test/rocmlir_stand_in/bundle.h"
#include "test/rocmlir_stand_in/timer.h"
#include "test/rocmlir_stand_in/tools.h"

namespace stand_in {
namespace {

Options DriverOptions() {
  using enum Options::Type;
  Options options;
  options.Declare(kText, DialectIn("T T+") ? "tuning-space=quick|full|exhaustive|lfbo"
                         : IsTriton()      ? "tuning-space=quick|full|exhaustive"
                                           : "tuning-space=quick|full|exhaustive|greedy");
  options.Declare(kText, "benchmark-config");
  options.Declare(kInteger, "trim-percent sleep-us num-compile-threads");
  options.Declare(kFlag, "use-median show-all-measurements show-stats");
  if (!DialectIn("R-old R-legacy")) {
    options.Declare(kInteger, "rep warmup gpu-run-timeout");
    options.Declare(kFlag, "flush-last-level-cache");
  }
  options.Declare(kInteger,
                  IsTriton() ? "perf-config-timeout" : "num-iterations warmup-iterations");
  if (DialectIn("R R-legacy")) options.Declare(kFlag, "wait-for-compiles");
  if (DialectIn("R")) options.Declare(kFlag, "legacy-benchmark-mode");
  if (DialectIn("T T+")) {
    options.Declare(kInteger,
                    "two-stage-topk coarse-rep-iters coarse-warmup-iters coarse-warmup-floor-ms "
                    "coarse-chunk-iters coarse-min-rep-iters");
    options.Declare(kReal, "coarse-rel-sem-target");
    options.Declare(kText, "compile-only benchmark-artifacts lfbo-effort=quick|full lfbo-trace");
  }
  return options;
}

class Tuning {
 public:
  Tuning(const Options& options, const Module& module, const Gpu& gpu)
      : options_(options),
        module_(module),
        truths_(module, gpu.number),
        timer_(options, module, gpu) {}

  // One config, a fixed space, or the first batch of an adaptive one.
  Words FirstBatch() const {
    if (!Single().empty()) return {Single()};
    const Words space =
        truths_.Space(Adapts() ? "exhaustive" : options_.Text("tuning-space", "full"));
    if (space.empty()) FailTuning("Tuning range is empty");
    Words batch;
    for (size_t i = 0; i < space.size(); i += Adapts() ? 3 : 1) batch.push_back(space[i]);
    return batch;
  }

  // The neighbours of the best so far. `greedy` times the best itself again.
  Words SecondBatch() const {
    if (!Adapts() || best_.empty()) return {};
    const Words space = truths_.Space("exhaustive");
    const ptrdiff_t best = std::ranges::find(space, best_) - space.begin();
    Words batch;
    for (ptrdiff_t i = std::max<ptrdiff_t>(best - 2, 0); i <= best + 2 && i < std::ssize(space);
         ++i) {
      if (i != best || !IsTriton()) batch.push_back(space[i]);
    }
    if (options_.Has("lfbo-trace")) {
      Write(options_.Text("lfbo-trace"), "{\"generation\":0" + Field("best", best_) + "}\n");
    }
    return batch;
  }

  void Run(const Words& batch) { IsTriton() ? Time(CompileAll(batch)) : Stream(batch); }

  std::vector<Compiled> CompileAll(const Words& batch) {
    std::vector<Compiled> compiled;
    double total_ms = 0;
    for (const std::string& config : batch) compiled.push_back({config, Compile(config, total_ms)});
    Sleep(total_ms / Threads(batch));
    bool failed = false;
    for (const auto& [config, status] : compiled) {
      if (status != "compilation_failed") continue;
      Print(2, "Compilation pipeline failed for config: " + config + "\n");
      failed = true;
    }
    if (failed) FailTuning("Compilation failed for one or more configs");
    return compiled;
  }

  void Time(const std::vector<Compiled>& batch) {
    const bool two_stage = options_.Real("two-stage-topk") > 0 && Single().empty();
    const std::set<std::string> shortlist = two_stage ? Shortlist(batch) : std::set<std::string>();
    for (const auto& [config, status] : batch) {
      Emit(config + "\t");
      if (status != "success") {
        Emit("N/A\n");
      } else if (two_stage && !shortlist.contains(config)) {
        Emit("Discarded\n");
      } else {
        TimeFully(config);
      }
    }
  }

  int Finish() const {
    if (best_.empty()) FailTuning("No valid configurations found");
    Flush();
    return 0;
  }

 private:
  std::string Single() const { return options_.Text("benchmark-config"); }
  bool Adapts() const {
    return Single().empty() && IsOneOf(options_.Text("tuning-space"), "greedy lfbo");
  }

  size_t Threads(const Words& batch) const {
    const double asked = options_.Real("num-compile-threads");
    return std::clamp<size_t>(batch.size(), 1, asked > 0 ? asked : sysconf(_SC_NPROCESSORS_ONLN));
  }

  std::string Compile(const std::string& config, double& total_ms) const {
    const Truth truth = truths_.Of(config);
    if (truth.Strikes("inapplicable")) return "not_applicable";
    const double limit_ms = 1000 * options_.Real("perf-config-timeout");
    const bool times_out =
        limit_ms > 0 && (truth.compile_ms > limit_ms || truth.Strikes("compile_hang"));
    const double ms = times_out ? limit_ms : truth.compile_ms;
    total_ms += ms;
    Record("compile", Field("problem", module_.key()) + Field("config", config) + Field("ms", ms));
    if (times_out) return "timed_out";
    // Under a time limit the compiler is a child, whose crash the driver survives.
    if (truth.Strikes(limit_ms > 0 ? "compile_error compile_crash" : "compile_error")) {
      return "compilation_failed";
    }
    if (limit_ms == 0 && truth.fate != "compile_error") truth.Suffer("compile", "");
    return "success";
  }

  // Compiles run ahead of the GPU by the number of threads, and end in no fixed order.
  void Stream(Words batch) {
    const size_t threads = Threads(batch);
    const bool waits = options_.Flag("wait-for-compiles");
    const size_t window = waits ? batch.size() : threads;
    double hidden_ms = 0;
    for (size_t start = 0; start < batch.size(); start += window) {
      const size_t end = std::min(start + window, batch.size());
      for (size_t i = start; i + 1 < end; ++i) {
        if (Hash(batch[i] + module_.key()) < 0.5) std::swap(batch[i], batch[i + 1]);
      }
      Words statuses;
      double total_ms = 0;
      for (size_t i = start; i < end; ++i) statuses.push_back(Compile(batch[i], total_ms));
      Sleep(std::max(0.0, total_ms / std::min(threads, end - start) - hidden_ms));
      hidden_ms = 0;
      for (size_t i = start; i < end; ++i) {
        Emit(batch[i] + "\t");
        if (statuses[i - start] == "compilation_failed") {
          FailTuning("Backend pipeline failed for config: " + batch[i] + "\nCompilation failed");
        }
        if (statuses[i - start] == "success") {
          hidden_ms += TimeFully(batch[i]);
        } else {
          Emit("N/A\n");
        }
      }
    }
  }

  std::set<std::string> Shortlist(const std::vector<Compiled>& batch) {
    Print(2, "Two-stage tuning budget: top " + options_.Text("two-stage-topk") + "\n");
    std::vector<std::pair<double, std::string>> times;
    for (const auto& [config, status] : batch) {
      if (status != "success") continue;
      const Timer::Timing timing = timer_.Coarse(config, truths_.Of(config));
      Sleep(timing.device_ms);
      times.emplace_back(timing.ns, config);
    }
    std::ranges::sort(times);
    times.resize(std::min<size_t>(times.size(), options_.Real("two-stage-topk")));
    std::set<std::string> shortlist;
    for (const auto& [ns, config] : times) shortlist.insert(config);
    return shortlist;
  }

  // Returns the milliseconds that it took.
  double TimeFully(const std::string& config) {
    const Timer::Timing timing = timer_.Full(config, truths_.Of(config));
    const double ms = timing.device_ms + options_.Real("sleep-us", 1000) / 1000;
    Sleep(ms);
    Emit(timing.fields + "\n");
    if (best_.empty() || timing.ns < best_ns_)
      std::tie(best_, best_ns_) = std::pair(config, timing.ns);
    return ms;
  }

  const Options& options_;
  const Module& module_;
  Truths truths_;
  Timer timer_;
  std::string best_;
  double best_ns_ = 0;
};

// Starting fills buffers on the GPU. Compiling does nothing there.
Gpu StartGpu() {
  const Gpu gpu = TakeGpu(false);
  Sleep(Setting("startup_ms", 300));
  RestGpu();
  return gpu;
}

int TimeBundle(const Options& options) {
  if (!options.Text("benchmark-config").empty() || options.Has("compile-only")) {
    Die("--benchmark-artifacts cannot be used with --benchmark-config or --compile-only");
  }
  const Bundle bundle = ReadBundle(options.Text("benchmark-artifacts"));
  const Gpu gpu = StartGpu();
  if (bundle.arch != gpu.arch || bundle.compute_units != kComputeUnits ||
      bundle.chiplets != ChipletsOf(ChipOf(gpu.arch))) {
    Die("error: the artifacts were compiled for " + bundle.arch + " with " +
        std::to_string(bundle.compute_units) + " CUs, which does not match the GPU");
  }
  if (!bundle.module) {
    for (const Compiled& compiled : bundle.configs) Emit(compiled.config + "\tN/A\n");
    FailTuning("No valid configurations found");
  }
  Tuning tuning(options, *bundle.module, gpu);
  tuning.Time(bundle.configs);
  return tuning.Finish();
}

int CompileBundle(const Options& options, const Module& module) {
  if (options.Text("tuning-space") == "lfbo") Die("--compile-only cannot be used with lfbo");
  Tuning tuning(options, module, Gpu());
  const std::vector<Compiled> compiled = tuning.CompileAll(tuning.FirstBatch());
  if (std::ranges::count(compiled, "success", &Compiled::status) == 0) {
    FailTuning("No valid configurations found");
  }
  WriteBundle(options.Text("compile-only"), module, compiled);
  return 0;
}

}  // namespace

int TuningDriver(const Words& arguments) {
  Options options = DriverOptions();
  options.Parse(arguments);
  if (options.Real("trim-percent") >= 50) Die("trim-percent must be less than 50");
  if (options.Text("tuning-space") == "greedy" && !options.Text("benchmark-config").empty()) {
    Die("--benchmark-config cannot be used with --tuning-space=greedy");
  }
  if (options.Has("benchmark-artifacts")) return TimeBundle(options);
  const Module module = Module::Parse(Read(options.input()), "Could not parse input IR");
  if (options.Has("compile-only")) return CompileBundle(options, module);

  Tuning tuning(options, module, StartGpu());
  tuning.Run(tuning.FirstBatch());
  if (const Words batch = tuning.SecondBatch(); !batch.empty()) tuning.Run(batch);
  return tuning.Finish();
}

}  // namespace stand_in
