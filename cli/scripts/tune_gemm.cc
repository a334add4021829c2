#include <absl/time/clock.h>

#include <cstdio>

#include "backends/triton/gemm/results.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/scripts/tune_gemm_flags.h"
#include "cli/scripts/tune_gemm_host.h"
#include "cli/submit.h"
#include "core/arch.h"
#include "proto/convert.h"
#include "reports/summary.h"
#include "reports/wording.h"

namespace winnow {
namespace {

using gemm::Mode;

// The script's own statuses.
constexpr ExitStatus kUnknownType{1};
constexpr ExitStatus kBothGpuFlags{64};

std::string DateText(absl::Time time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%E6S", time, absl::LocalTimeZone());
}

// "0:31:07.250000"
std::string SpanText(absl::Duration span) {
  return std::to_string(absl::ToInt64Hours(span)) +
         absl::FormatTime(":%M:%E6S", absl::UnixEpoch() + span, absl::UTCTimeZone());
}

class TuneGemm : public Submitting {
 public:
  void Declare(Flags& flags) override {
    given_.Declare(flags);
    Submitting::Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    if (given_.ngpus > 0 && !given_.gpu_ids.empty()) {
      Say("give --ngpus or --gpu_ids, not both");
      return kBothGpuFlags;
    }
    if (const Status types = given_.CheckTypes(); !types.ok()) {
      Say(Message(types));
      return kUnknownType;
    }
    Draft draft;
    RETURN_IF_ERROR(Translate(draft));
    RETURN_IF_ERROR(CheckSpaces(draft));
    if (dry_run_) return ExitStatus::kSuccess;

    ASSIGN_OR_RETURN(const Path out, PrepareOutput());
    RETURN_IF_ERROR(Announce());
    ApplyName(draft.job);
    ASSIGN_OR_RETURN(const auto view, Submit(std::move(draft)));
    return view ? Conclude(*view, out) : ExitStatus::kSuccess;
  }

 private:
  Status Translate(Draft& draft) {
    pb::Options& options = *draft.job.mutable_options();
    RETURN_IF_ERROR(SetOptions(options));
    options.set_fresh(given_.fresh);
    options.set_no_early_stop(given_.no_early_stop);
    if (slots_ == 0) slots_ = given_.threads;
    ASSIGN_OR_RETURN(sizes_, given_.Sizes());
    const StatusOr<gemm::Overrides> overrides = gemm::ParseOverrides(given_.space);
    RETURN_IF_ERROR(At("--space", overrides.status()));
    if (!overrides->empty() && given_.Mode() != Mode::kTune) {
      return BadInput("--space is for tuning; here each size runs its own config");
    }
    ASSIGN_OR_RETURN(const gemm::Target target, ChooseTarget());
    ASSIGN_OR_RETURN(const gemm::Work work, given_.Work(target));
    ASSIGN_OR_RETURN(positions_,
                     gemm::MakeJob(given_.Mode(), sizes_, work, target, *overrides, draft));
    return OkStatus();
  }

  // The space, and what fp8 means, depend on the chip.
  StatusOr<gemm::Target> ChooseTarget() const {
    if (archs_.size() > 1) return BadInput("--arch: the output is for one chip; name only one");
    const bool cluster = !session_.access().empty();
    if (cluster && (given_.ngpus > 0 || !given_.gpu_ids.empty())) {
      return BadInput("a cluster chooses the GPUs; leave out --ngpus and --gpu_ids");
    }
    if (cluster && archs_.empty()) return BadInput("on a cluster, name the chip: --arch gfx942");
    if (!archs_.empty() && (cluster || dry_run_)) return gemm::TargetOf(archs_[0]);

    ASSIGN_OR_RETURN(const std::vector<size_t> gpus, given_.Gpus());
    ASSIGN_OR_RETURN(const std::string arch, UseOnlyGpus(gpus));
    if (archs_.empty() || ArchMatches(archs_[0], arch)) return gemm::TargetOf(arch);
    return BadInput("--arch {}: GPU {} is a {}; choose another with --gpu_ids", archs_[0], gpus[0],
                    arch);
  }

  // No size may lack configs. A dry run also prints how many each has.
  Status CheckSpaces(const Draft& draft) const {
    const bool tune = given_.Mode() == Mode::kTune;
    if (dry_run_ && (!tune || session_.json())) RETURN_IF_ERROR(DescribeSize(draft));
    if (!tune) return OkStatus();
    ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(draft.job));
    Status status;
    for (size_t i = 0; i < sizes_.size(); ++i) {
      const gemm::Size& size = sizes_[i];
      const Space& space = spaces[positions_[i]];
      if (dry_run_) {
        ASSIGN_OR_RETURN(const uint64_t count, space.Count());
        RETURN_IF_ERROR(Print(gemm::SizeLine(size, count)));
      }
      std::vector<Index> first;
      RETURN_IF_ERROR(space.Walk(0, 1, UINT64_MAX, first).status());
      if (!first.empty() || !status.ok()) continue;
      ASSIGN_OR_RETURN(const std::string rule, gemm::WhyEmpty(draft.job, positions_[i]));
      status = BadInput(
          "{}: no config is left for M={} N={} K={}, because {}; change or remove the size, or "
          "give other values with --space",
          size.place, size.m, size.n, size.k, rule);
    }
    return status;
  }

  // Empty if there is nothing to write.
  StatusOr<Path> PrepareOutput() const {
    if (detach_ && !given_.out.empty()) {
      return BadInput("a detached job writes no file; the same command without --detach joins it");
    }
    if (detach_ || given_.Mode() == Mode::kCompare) return Path();
    Path out = given_.out;
    if (out.empty()) {
      out = given_.benchmark ? "output/benchmarking_results.csv" : DefaultTuningFile();
      std::error_code ignored;
      create_directory(out.parent_path(), ignored);
    }
    if (std::error_code ignored; given_.benchmark && equivalent(out, given_.size_file, ignored)) {
      return BadInput("--o {}: that is the size file, which CSV would spoil", given_.out);
    }
    RETURN_IF_ERROR(CheckWritable(out));
    return out;
  }

  Status Announce() const {
    if (detach_ || given_.Mode() == Mode::kCompare) return OkStatus();
    return Print(
        given_.benchmark
            ? fmt::format("Benchmarking gemm with {} inputs\n", given_.dtype_a)
            : fmt::format("Tuning {} gemm sizes starts at: {}\n", sizes_.size(), DateText(start_)));
  }

  StatusOr<ExitStatus> Conclude(const JobView& view, const Path& out) const {
    if (session_.json()) RETURN_IF_ERROR(WriteSummaryJson(view, ToStdout));
    const Status done = CheckDone(view.status().record());
    const bool tune = given_.Mode() == Mode::kTune;
    if (!tune) RETURN_IF_ERROR(done);
    ASSIGN_OR_RETURN(const gemm::Results results,
                     gemm::ResultsOf(view, given_.Mode(), positions_, given_.compare));
    // Neither a closed pipe nor a full disk may cost both copies of the results.
    Status status;
    if (!out.empty() && !results.file.empty()) {
      status = AppendLines(out, tune ? WithoutRowsOf(out, results.file) : results.file);
      if (status.ok()) Say((done.ok() ? "wrote " : "wrote the finished sizes to ") + out.string());
    }
    if (!done.ok()) return status.ok() ? done : status;
    status.Update(Print(results.console + Farewell(view.status())));
    RETURN_IF_ERROR(status);
    if (given_.verbose && !session_.json()) RETURN_IF_ERROR(WriteSummaryText(view, ToStdout));
    if (!given_.profiler.empty() && given_.Mode() != Mode::kCompare) {
      Say(fmt::format("`winnow artifacts {}` extracts the profiles", view.status().record().id()));
    }
    for (const std::string& finding : results.findings) Say(finding);
    return results.findings.empty() ? ExitStatus::kSuccess : ExitStatus::kFound;
  }

  std::string Farewell(const pb::JobStatus& status) const {
    std::string text;
    if (given_.time_breakdown || given_.verbose) {
      text = fmt::format(">>> Elapsed time: {}\n", SecondsText(status));
    }
    if (given_.Mode() != Mode::kTune) return text;
    const absl::Time end = absl::Now();
    return fmt::format("{}Tuning ends at: {}\nTotal tuning time (h:m:s): {}\n", text, DateText(end),
                       SpanText(end - start_));
  }

  // The script's words give way to JSON.
  Status Print(std::string_view text) const {
    if (session_.json()) return OkStatus();
    RETURN_IF_ERROR(ToStdout(text));
    return std::fflush(stdout) == 0 ? OkStatus() : ErrnoError("write the output");
  }

  TuneGemmFlags given_;
  std::vector<gemm::Size> sizes_;
  std::vector<size_t> positions_;  // Of each size, among the job's problems.
  const absl::Time start_ = absl::Now();
};

}  // namespace

std::unique_ptr<Command> TuneGemmCommand() { return std::make_unique<TuneGemm>(); }

}  // namespace winnow
