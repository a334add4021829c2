#include "cli/scripts/tuning_runner_flags.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <limits>

#include "backends/rocmlir/job_work.h"
#include "backends/rocmlir/run_state.h"

namespace winnow {
namespace {

constexpr int64_t kMostSeconds = 365 * 24 * 3600;
constexpr int64_t kMostMilliseconds = 3'600'000;

struct Replaced {
  const char* flags;  // Separated by commas, each with what it takes.
  const char* reason;
  bool refused;  // Otherwise the run is as good without them.
};

constexpr Replaced kReplaced[] = {
    {"--tflops", "the DB always has TFlops", false},
    {"--two-stage,--two-stage-topk N,--coarse-rep-iters N,--coarse-min-rep-iters N,"
     "--coarse-rel-sem-target X,--coarse-chunk-iters N,--coarse-warmup-iters N,"
     "--coarse-warmup-floor-ms MS",
     "every run times briefly first, and gives only the near-best the whole of --rep", false},
    {"--compile-only DIR,--benchmark-artifacts DIR",
     "start `winnow worker` on the machines without a GPU too, and give --access; they then "
     "compile for those that have one",
     true},
    {"--target-arch ARCH,--target-num-cu N,--target-num-chiplets N",
     "the workers say what their GPUs are; choose among them with --arch", true},
};

std::vector<std::string> FlagsOf(const Replaced& replaced) {
  return absl::StrSplit(replaced.flags, ',');
}

// The first of the group that the command line has.
std::optional<std::string> GivenOf(const Flags& flags, const Replaced& replaced) {
  for (const std::string& flag : FlagsOf(replaced)) {
    std::string name = flag.substr(0, flag.find(' '));
    if (flags.Given(name)) return name;
  }
  return std::nullopt;
}

}  // namespace

void TuningRunnerFlags::Declare(Flags& flags) {
  flags_ = flags;
  flags.Choice("--op,--operation OP", operation, rocmlir::OperationNames(/*with_fusion=*/true),
               "What to tune");
  flags.Optional("-c,--configs-file,--configs_file FILE", configs_file,
                 "A problem on each line; - is stdin");
  flags.Optional("--config TEXT", config, "One complete problem, or an .mlir file");
  flags.Optional("--test-dir,--test_dir DIR", test_dir, "The lit tests of --op fusion");
  flags.Optional("-o,--output FILE", output,
                 "The tuning DB to add to (default: tuning_results_local.tsv); - is stdout, and "
                 "{chip} stands for the chip");
  flags.Optional("--mlir-build-dir DIR", build_dir, "The tools are in DIR/bin (default: search)");
  flags.Optional("--dialect NAME", dialect, "rocmlir or triton (default: ask the tools)");
  flags.Choice("--tuning-space SPACE", space, rocmlir::SpaceChoices(), "Default: full");
  flags.Words("--data-type TYPE", data_types, "For gemm lines that name none (default: f32 f16 i8)",
              rocmlir::DataTypeChoices());
  flags.Words("--scale-type TYPE", scale_types, "For scaled gemm lines that name none",
              rocmlir::ScaleTypeChoices());
  flags.Optional("--rocmlir-gen-flags,--rocmlir_gen_flags TEXT", generator_flags_,
                 "More arguments for rocmlir-gen");
  flags.Switch("-d,--debug", debug, "Write every config and its samples to OUTPUT.debug");
  flags.Switch("--debug-quick-tune-data", debug_quick_tune_data, "The same without the samples");
  flags.Switch("-q,--quiet", quiet, "Print only errors and winners");
  flags.Switch("-v,--verbose", verbose, "Also print each failed config's output and command");
  flags.Switch("--abort-on-error", abort_on_error, "Stop at the first problem without a winner");
  flags.Switch("--retune", retune, "Time everything anew, whatever the output has");
  flags.Switch("--allow-commit-mismatch", allow_commit_mismatch,
               "Count the output's rows from other commits as done");
  flags.Words("--retry STATE", retry, "Try problems again that ended so", rocmlir::FailedStates());
  flags.Switch("-s,--status", status, "Say how many problems are left, and stop");
  DeclareMeasuring(flags);
  DeclareReplaced(flags);
}

void TuningRunnerFlags::DeclareMeasuring(Flags& flags) {
  flags.Optional("--timeout SEC", timeout_s_, 0, kMostSeconds, "For one problem's heats");
  flags.Optional("--gpu-run-timeout SEC", gpu_run_timeout_s_, 0, kMostSeconds,
                 "For one config on the GPU");
  flags.Optional("--perf-config-timeout SEC", compile_timeout_s_, 0, kMostSeconds,
                 "For one config's compile");
  flags.Optional("--verify-timeout SEC", verify_timeout_s_, 0, kMostSeconds,
                 "For one verification (default: 600)");
  flags.Words("--gpus ID", gpus_, "Default: all");
  flags.Optional("--num-cpus N", num_cpus_, 1, 65536, "The most compile threads");
  flags.Switch("--wait-for-compiles", wait_for_compiles_, "Compile before timing, as APUs need");
  flags.Switch("--flush-last-level-cache", flush_last_level_cache_, "Between launches");
  flags.Optional("--rep MS", rep_ms_, 1, kMostMilliseconds,
                 "How long a near-best config is timed (default: 100)");
  flags.Optional("--warmup MS", warmup_ms_, 0, kMostMilliseconds, "And warmed up (default: 25)");
  flags.Choice("--lfbo-effort LEVEL", lfbo_effort_, {"quick", "full"}, "Default: full");
  flags.Choice("--verify-mode MODE", verify_mode_, {"none", "cpu", "gpu"},
               "The reference (default: gpu in rocMLIR, cpu in rocmlirTriton)");
  flags.Switch("--verify-winning-config,!--no-verify-winning-config", verify_winner_,
               "On by default");
  flags.Switch("--verify-perf-configs,--verify-all-perfconfigs", verify_all_,
               "Verify every config that ran");
}

void TuningRunnerFlags::DeclareReplaced(Flags& flags) {
  for (const Replaced& replaced : kReplaced) {
    std::string help =
        fmt::format("{}: {}", replaced.refused ? "Refused" : "Ignored", replaced.reason);
    for (const std::string& flag : FlagsOf(replaced)) {
      if (flag.find(' ') == std::string::npos) {
        flags.Switch(flag, unused_switch_, help);
      } else {
        flags.Optional(flag, unused_text_, help);
      }
      help = "Likewise";
    }
  }
}

Status TuningRunnerFlags::Check() const {
  for (const Replaced& replaced : kReplaced) {
    const std::optional<std::string> flag = GivenOf(*flags_, replaced);
    if (flag && replaced.refused) return BadInput("{} is not needed: {}", *flag, replaced.reason);
  }
  if (operation.empty()) return BadInput("say what to tune with --op, such as --op gemm");
  if (std::ranges::count(std::array{configs_file, config, test_dir}, "") != 2) {
    return BadInput("give exactly one of --configs-file, --config and --test-dir");
  }
  if ((operation == "fusion") == test_dir.empty()) {
    return BadInput("--op fusion and --test-dir go together");
  }
  if (quiet && verbose) return BadInput("give --quiet or --verbose, not both");
  if (verify_all_ && verify_mode_ == "none") {
    return BadInput("--verify-perf-configs needs a reference; remove --verify-mode none");
  }
  if (output.empty()) return BadInput("--output is empty; name a file, or - for stdout");
  return dialect.empty() ? OkStatus() : At("--dialect", rocmlir::ParseDialect(dialect).status());
}

std::vector<std::string> TuningRunnerFlags::Remarks() const {
  std::vector<std::string> remarks;
  for (const Replaced& replaced : kReplaced) {
    if (const std::optional<std::string> flag = GivenOf(*flags_, replaced)) {
      remarks.push_back(fmt::format("{} is ignored: {}", *flag, replaced.reason));
    }
  }
  return remarks;
}

pb::Rocmlir::Verification TuningRunnerFlags::verification() const {
  if (verify_mode_.empty() && !verify_winner_ && !verify_all_) return pb::Rocmlir::NONE;
  return rocmlir::VerificationNamed(verify_mode_);
}

std::string TuningRunnerFlags::generator_flags() const {
  pb::Rocmlir work;
  rocmlir::AddGeneratorFlags(generator_flags_, work);
  return rocmlir::GeneratorFlagsOf(work);
}

StatusOr<pb::Rocmlir> TuningRunnerFlags::Work() const {
  pb::Rocmlir work;
  work.set_dialect(dialect);
  work.set_space(space);
  rocmlir::AddGeneratorFlags(generator_flags_, work);
  for (const std::string& text : gpus_) {
    uint32_t id = 0;
    if (!absl::SimpleAtoi(text, &id)) {
      return BadInput("--gpus {}: give numbers with spaces between them, as in --gpus 0 1", text);
    }
    work.add_gpus(id);
  }
  work.set_num_cpus(num_cpus_);
  work.set_wait_for_compiles(wait_for_compiles_);
  work.set_flush_last_level_cache(flush_last_level_cache_);
  work.set_rep_ms(rep_ms_);
  if (warmup_ms_ >= 0) work.set_warmup_ms(warmup_ms_);
  work.set_lfbo_effort(lfbo_effort_);
  work.set_verification(verification());
  work.set_compile_timeout_s(compile_timeout_s_);
  work.set_gpu_run_timeout_s(gpu_run_timeout_s_);
  work.set_verify_timeout_s(verify_timeout_s_);
  return work;
}

void TuningRunnerFlags::SetOptions(pb::Options& options) const {
  options.set_fresh(retune);
  if (debug) options.set_full_measurements(true);
  if (writes_debug()) options.set_verified_within(rocmlir::kQuickTuneMargin);
  if (verify_all_) options.set_verified_within(std::numeric_limits<double>::infinity());
  options.set_problem_limit_ns(Duration(std::chrono::seconds(timeout_s_)).count());
}

}  // namespace winnow
