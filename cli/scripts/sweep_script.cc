#include "cli/scripts/sweep_script.h"

#include <absl/time/clock.h>
#include <absl/time/time.h>
#include <sched.h>

#include <limits>

#include "backends/rocmlir/sweeps/judging.h"
#include "backends/rocmlir/sweeps/triton_draws.h"
#include "cli/console.h"
#include "cli/narrowing.h"
#include "cli/scripts/sweep_ending.h"
#include "cli/worker_settings.h"
#include "proto/convert.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

using namespace rocmlir;

constexpr int64_t kMostSamples = 100'000;
constexpr int64_t kLongestTimeoutSec = 30'000'000;

int64_t IsoWeek() { return std::stoi(absl::FormatTime("%V", absl::Now(), absl::UTCTimeZone())); }

int64_t DefaultJobs(bool half) {
  cpu_set_t cores;
  const int count =
      sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
  return std::max(1, half ? count / 2 : count);
}

// One line as soon as a case has failed; the script's own words follow when the sweep is done.
Observer Watching(const Suite& suite, const Space& space, int64_t timeout_sec) {
  Observer observer;
  observer.failed = [&suite, &space, timeout_sec](const pb::Progress::FailedCase& failed) {
    const pb::Attempt* deciding = Deciding(failed.result());
    if (deciding == nullptr || !IsFailing(OutcomeOf(*deciding))) return;
    Bindings config = space.ConfigAt(failed.index());
    if (!suite.space.rows().empty()) config.resize(1);  // The number of the draw.
    Say(fmt::format("{} {}: {}", Name(suite.script, VerdictOf(suite.script, deciding->failure())),
                    ToString(config), ReasonOf(deciding->failure(), timeout_sec)));
  };
  return observer;
}

}  // namespace

void SweepScript::Declare(Flags& flags) {
  flags_ = flags;
  constexpr int64_t kMostSeed = std::numeric_limits<int64_t>::max();
  flags.Optional("-j,--jobs N", jobs_, 1, kMaxSlots,
                 "Cases compiling at once, and as many on this machine's GPUs");
  flags.Optional("--cases-per-gpu N", cases_per_gpu_, 1, kMaxSlots,
                 "Cases on one GPU at once (default: its share of the worker's slots)");
  flags.Optional("--samples N", samples_, 1, kMostSamples, "Cases to draw (default: 1000)");
  flags.Optional("--seed N", seed_, -kMostSeed, kMostSeed, "Of the draws (default: the ISO week)");
  flags.Optional("--test-timeout-sec N", reporting_.timeout_sec, 0, kLongestTimeoutSec,
                 "For a stage; 0 is none (default: 600 for rocMLIR, 120 for rocmlirTriton)");
  flags.Optional("--max-timeout-rate R", reporting_.timeout_rate, -1e9, 1e9,
                 "The fraction of rocmlirTriton's cases that may time out; negative is any");
  flags.Choice("--revision WHICH", revision_, {"current", "old"},
               "Of rocmlirTriton's scripts (default: old if the tools print gemm:v1: configs)");
  flags.Optional("--mlir-build-dir DIR", build_dir_, "The build (default: searched for)");
  flags.Switch("-d,--debug,!-D,!--no-debug", reporting_.debug,
               "Detail every case that did not pass");
  flags.Switch("--debug-fails", reporting_.debug_fails, "Detail every failure and crash");
  flags.Switch("-q,--quiet,!-Q,!--no-quiet", reporting_.quiet, "Print no line for each case");
  flags.Switch("-L,--log-failures", log_failures_, "Append failures to failing_*_configs.txt");
  flags.Switch("--fail-on-crash", reporting_.fail_on_crash,
               "Exit with 1 after a crash that rocMLIR's script counts as invalid");
  flags.Optional("--shard I/N", shard_, "Run one of N parts, and write a file for `winnow merge`");
  conclusion_.Declare(flags);
  Submitting::Declare(flags);
}

StatusOr<ExitStatus> SweepScript::Run() {
  StatusOr<ExitStatus> status = Start();
  if (status.ok() || IsBadInput(status.status()) || absl::IsCancelled(status.status()))
    return status;
  // The scripts have no status of their own for infrastructure.
  Say(Message(status.status()));
  return ExitStatus::kFound;
}

StatusOr<ExitStatus> SweepScript::Start() {
  RETURN_IF_ERROR(CheckFlags());
  RETURN_IF_ERROR(SetOptions(options_));
  if (!shard_.empty()) RETURN_IF_ERROR(NarrowToShard(shard_, options_));
  if (detach_ && (conclusion_.writes_files() || log_failures_)) {
    return BadInput(
        "a detached sweep writes no file; give --out, --junit or --markdown to "
        "`winnow wait`, and leave out --log-failures");
  }
  if (!flags_->Given("--seed")) seed_ = IsoWeek();
  if (!flags_->Given("--test-timeout-sec")) reporting_.timeout_sec = IsTritonKind() ? 120 : 600;
  // A cluster's workers have their own slots, but no GPU gets more than the script would give it.
  if (cases_per_gpu_ == 0 && !session_.access().empty()) cases_per_gpu_ = jobs_;
  if (jobs_ == 0) jobs_ = DefaultJobs(/*half=*/!kind_.empty());
  if (slots_ == 0) slots_ = jobs_;
  if (!dry_run_) conclusion_.RemoveOldReports();
  ASSIGN_OR_RETURN(target_, FindSweepTarget(session_, options_, dry_run_));
  options_.clear_archs();
  options_.add_archs(archs_.empty() ? target_.arch.substr(0, target_.arch.find(':')) : archs_[0]);
  return IsTritonKind() ? RunTritonKind() : RunRocmlirKind();
}

Status SweepScript::Refuse(std::initializer_list<const char*> flags) const {
  for (const char* flag : flags) {
    if (!flags_->Given(flag)) continue;
    return BadInput("{} means nothing to {}'s {} sweep; leave it out", flag,
                    IsTritonKind() ? "rocmlirTriton" : "rocMLIR",
                    kind_.empty() ? "attention" : kind_);
  }
  return OkStatus();
}

StatusOr<SweepTools> SweepScript::OpenBuild() const {
  const bool workers_have_it =
      !session_.access().empty() && (build_dir_.empty() || Path(build_dir_).is_absolute());
  ASSIGN_OR_RETURN(SweepTools tools,
                   SweepTools::Find(build_dir_, dry_run_ || workers_have_it, IsTritonKind()));
  if (dry_run_ || tools.dialect.triton() == IsTritonKind()) return tools;
  return BadInput("{} is a build of {}", tools.directory.string(),
                  IsTritonKind()
                      ? "rocMLIR, whose sweeps are `parameter-sweeps conv_structure`, "
                        "`parameter-sweeps perf_config` and `attention-sweeps` with no kind"
                      : "rocmlirTriton, whose sweeps are `parameter-sweeps conv|gemm` and "
                        "`attention-sweeps attention|gemm_gemm`");
}

StatusOr<ExitStatus> SweepScript::RunTritonKind() {
  ASSIGN_OR_RETURN(const Arch arch, ParseArch(target_.arch));
  ASSIGN_OR_RETURN(const SweepTools tools, OpenBuild());
  const bool old = revision_.empty() ? tools.bare_configs : revision_ == "old";
  const TritonDraws draws = {.kind = kind_,
                             .script = old ? Script::kOldTriton : Script::kTriton,
                             .arch = arch,
                             .dialect = tools.dialect,
                             .seed = seed_,
                             .samples = static_cast<uint64_t>(samples_)};
  if (dry_run_ && !session_.json() && (kind_ == "conv" || kind_ == "gemm")) {
    ASSIGN_OR_RETURN(const uint64_t rejected, draws.WriteDryRun(ToStdout));
    return rejected > 0 ? ExitStatus::kSuccess : ExitStatus::kFound;
  }
  if (old && flags_->Given("--max-timeout-rate")) {
    return BadInput(
        "--max-timeout-rate: the old scripts, which these tools go with, tolerate no "
        "timeout; leave it out");
  }
  if (!flags_->Given("--max-timeout-rate")) reporting_.timeout_rate = draws.TimeoutRate();
  Say(fmt::format("drawing for {} with --seed {} --revision {}", arch.chip->name, seed_,
                  old ? "old" : "current"));
  ASSIGN_OR_RETURN(const Suite suite, draws.Draw());
  return Sweep(suite, tools);
}

Draft SweepScript::DraftOf(const Suite& suite, const SweepTools& tools, bool screen) const {
  Draft draft;
  DraftSweep(suite, tools, {reporting_.timeout_sec, static_cast<uint32_t>(cases_per_gpu_), screen},
             draft);
  pb::Options& options = *draft.job.mutable_options() = options_;
  if (screen) {
    options.clear_shard();
    options.clear_shards();
  }
  const double rate = reporting_.timeout_rate;
  draft.job.set_tolerated_timeout_rate(rate < 0 ? 1 : std::min(rate, 1.0));
  return draft;
}

StatusOr<ExitStatus> SweepScript::Sweep(const Suite& suite, const SweepTools& tools) {
  Draft draft = DraftOf(suite, tools, /*screen=*/false);
  NoteJudging(suite, reporting_, draft.job);
  ApplyName(draft.job);
  RETURN_IF_ERROR(conclusion_.Prepare(draft.job));
  if (dry_run_) {
    RETURN_IF_ERROR(DescribeSize(draft));
    return ExitStatus::kSuccess;
  }
  conclusion_.RemoveOldReports();
  ASSIGN_OR_RETURN(const Space space, SpaceOf(draft.job, 0));
  ASSIGN_OR_RETURN(const auto view,
                   Submit(std::move(draft), Watching(suite, space, reporting_.timeout_sec)));
  if (!view) return ExitStatus::kSuccess;
  return SweepEnding{suite, reporting_, conclusion_, session_.json(), log_failures_}.Draw(*view);
}

Status SweepScript::Announce(const std::string& lines) const {
  // The other three have stdout to themselves.
  return reporting_.quiet || session_.json() || detach_ || dry_run_ ? OkStatus() : ToStdout(lines);
}

}  // namespace winnow
