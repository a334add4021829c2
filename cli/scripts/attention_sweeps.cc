#include <absl/strings/ascii.h>

#include <limits>

#include "backends/rocmlir/sweeps/attention.h"
#include "backends/rocmlir/sweeps/exhaustive.h"
#include "backends/rocmlir/sweeps/refill.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/scripts/sweep_script.h"
#include "reports/candidate.h"
#include "reports/escape.h"
#include "reports/signature.h"

namespace winnow {
namespace {

using namespace rocmlir;

uint64_t Cases(const Suite& suite) {
  return suite.space.rows().empty() ? 0 : suite.space.rows_size() / suite.space.parameters_size();
}

class AttentionSweeps : public SweepScript {
 public:
  void Declare(Flags& flags) override {
    flags.Choice("KIND", kind_, {"attention", "gemm_gemm"},
                 "For rocmlirTriton; rocMLIR's sweep has none");
    flags.Choice("--codepath NAME", codepath_, {"auto", "mfma", "wmma"},
                 "Of rocMLIR's generator (default: the chip's)");
    flags.Optional("--splitkv-extra-bytes-limit N", split_kv_limit_, 0,
                   std::numeric_limits<int64_t>::max(),
                   "Discard a case whose split KV needs more (default: from the GPU's memory)");
    SweepScript::Declare(flags);
  }

 private:
  bool IsTritonKind() const override { return !kind_.empty(); }

  Status CheckFlags() const override {
    return IsTritonKind() ? Refuse({"--codepath", "--splitkv-extra-bytes-limit"})
                          : Refuse({"--max-timeout-rate", "--revision"});
  }

  StatusOr<ExitStatus> RunRocmlirKind() override {
    std::optional<Codepath> codepath = CodepathNamed(codepath_);
    if (!codepath && target_.chip != nullptr) codepath = target_.chip->codepath();
    if (!codepath || codepath == Codepath::kVanilla) return Skip();
    ASSIGN_OR_RETURN(const SweepTools tools, OpenBuild());
    AttentionStream stream = {
        .seed = seed_, .chip = target_.chip, .codepath = *codepath, .dialect = tools.dialect};
    ASSIGN_OR_RETURN(stream.split_kv_limit, SplitKvLimit(stream, tools));
    if (dry_run_) return Sweep(stream.Draw(0, samples_), tools);

    RETURN_IF_ERROR(Announce(fmt::format(
        "Sampling {} configurations from attention space...\nAttention codepath: {} on {}\n"
        "rocmlir-gen flags: {}\nSplitKV sweep extra-storage limit: {} bytes\n",
        samples_, absl::AsciiStrToUpper(std::string(Name(*codepath))),
        target_.arch.substr(0, target_.arch.find(':')), FeatureFlags(*codepath, target_.chip),
        stream.split_kv_limit)));
    Say(fmt::format("drawing with --seed {}", seed_));

    // Shards must draw alike on machines that differ.
    const int64_t jobs = shard_.empty() || flags_->Given("--jobs") ? jobs_ : 1;
    const StatusOr<uint64_t> draws = CountDraws(samples_, jobs, [&](uint64_t begin, uint64_t end) {
      return Screen(stream.Draw(begin, end), tools, begin, end);
    });
    if (absl::IsFailedPrecondition(draws.status())) {
      return Broken("{}; check the build and --codepath{}", Message(draws.status()), refusal_);
    }
    RETURN_IF_ERROR(draws.status());
    const Suite suite = stream.Draw(0, *draws);
    if (!reporting_.quiet) {
      // No draw can have too many tokens.
      reporting_.epilogue = fmt::format(
          "Filtered samples summary:\n  - MAX_TOKENS filter: 0\n"
          "  - splitKV extra-storage filter: {}\n",
          *draws - Cases(suite));
    }
    return Sweep(suite, tools);
  }

  // The cases depend on it, so where no worker has said yet what its GPUs hold, one is awaited.
  StatusOr<uint64_t> SplitKvLimit(AttentionStream stream, const SweepTools& tools) {
    if (flags_->Given("--splitkv-extra-bytes-limit")) return split_kv_limit_;
    if (target_.memory_bytes == 0 && !dry_run_ && !session_.access().empty()) {
      stream.split_kv_limit = std::numeric_limits<uint64_t>::max();
      RETURN_IF_ERROR(Screen(stream.Draw(0, 1), tools, 0, 1).status());
      ASSIGN_OR_RETURN(target_, FindSweepTarget(session_, options_, dry_run_));
    }
    return DefaultSplitKvLimit(target_.memory_bytes);
  }

  StatusOr<ExitStatus> Skip() const {
    const std::string line = fmt::format(
        "Skipping attention sweep: {} {}\n", target_.arch,
        target_.chip == nullptr ? "is not a chip that winnow knows" : "has neither MFMA nor WMMA");
    RETURN_IF_ERROR(ToStdout(session_.json() ? "{\"state\":\"skipped\"}\n" : line));
    return ExitStatus::kSuccess;
  }

  // Validity needs no run, so the number of draws is found first, and the sweep is then one job.
  StatusOr<std::vector<bool>> Screen(const Suite& suite, const SweepTools& tools, uint64_t begin,
                                     uint64_t end) {
    std::vector<bool> valid(end - begin);
    if (Cases(suite) == 0) return valid;
    Observer observer;
    observer.failed = [](const pb::Progress::FailedCase&) {};  // The sweep will show them.
    ASSIGN_OR_RETURN(const auto view, Consult(DraftOf(suite, tools, /*screen=*/true), observer));
    RETURN_IF_ERROR(ForEachCandidate(*view, Among::kAll, [&](const Candidate& candidate) {
      const pb::Failure& failure = candidate.failure();
      const Verdict verdict = VerdictOf(suite.script, failure);
      if (verdict == Verdict::kPass || verdict == Verdict::kFail) {
        valid[NumberOf(candidate.config(), "draw") - begin] = true;
      } else if (refusal_.empty()) {
        refusal_ = fmt::format(". The first invalid case: {}: {}", ReasonOf(failure, 0),
                               Clipped(TellingLine(failure), 300));
      }
      return OkStatus();
    }));
    return valid;
  }

  int64_t split_kv_limit_ = 0;
  std::string refusal_;
};

}  // namespace

std::unique_ptr<Command> AttentionSweepsCommand() { return std::make_unique<AttentionSweeps>(); }

}  // namespace winnow
