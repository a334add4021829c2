#include <re2/re2.h>

#include "backends/rocmlir/driver.h"
#include "backends/rocmlir/failure.h"

namespace winnow::rocmlir {
namespace {

std::vector<std::string> ReferenceFlags(const pb::Rocmlir& work, const Dialect& dialect,
                                        const Problem& problem) {
  if (dialect.triton()) {
    if (problem.operation() == Operation::kAttention &&
        NeedsDoubles(problem.data_type(), problem.Integer("seq_len_k")))
      return {"-pv", "--pv-f64"};
    return {"-pv"};
  }
  // Only these two are known to have a reference kernel.
  const bool simple =
      problem.operation() == Operation::kGemm || problem.operation() == Operation::kConv;
  if (work.verification() == pb::Rocmlir::GPU ||
      (work.verification() == pb::Rocmlir::USUAL && simple)) {
    return {"-pv_with_gpu", "--verifier-keep-perf-config=false"};
  }
  return {"-pv"};
}

std::vector<Argv> PipeFor(const Driver& driver, const Subject& subject, std::string_view config) {
  const Installation& installation = driver.installation();
  const Dialect& dialect = installation.dialect();
  // rocmlirTriton's split-K kernels add into their output at each repeat.
  std::vector<Argv> pipe = {driver.Generator(subject, config, dialect.triton() ? 1 : 10)};
  Argv flags = ReferenceFlags(driver.work(), dialect, subject.task.problem);
  flags.insert(flags.begin(), "-print-verify-results=summary");
  pipe[0].insert(pipe[0].begin() + 1, flags.begin(), flags.end());
  if (dialect.triton()) {
    pipe.push_back(installation.Tool("rocmlir-driver", {"--host-pipeline=highlevel"}));
  }
  pipe.push_back(installation.Tool("rocmlir-driver", {"-c"}));
  pipe.push_back(installation.Runner());
  return pipe;
}

// The harness prints one for each output: three tests, each 1 if it passed.
struct Verdicts {
  void Read(std::string_view line) {
    static const RE2 kVerdict(R"((\[[01]\s*[01]\s*[01]\]))", RE2::Latin1);
    re2::StringPiece rest(line.data(), line.size());
    for (std::string verdict; RE2::FindAndConsume(&rest, kVerdict, &verdict);) {
      ++count;
      if (complaint.empty() && verdict.find('0') != verdict.npos) {
        complaint = fmt::format("output {} differs from the reference: {}", count, verdict);
      }
    }
  }

  int count = 0;
  std::string complaint;
};

}  // namespace

StatusOr<Step> Driver::Verify(const Subject& subject, const std::string& config,
                              const DeviceInfo& gpu, const std::stop_token& stop) {
  const Problem& problem = subject.task.problem;
  const bool has_reference =
      problem.operation() != Operation::kConvGemm || problem.Integer("g") == 1;
  if (work_.verification() == pb::Rocmlir::NONE || !has_reference) return Step();

  const std::vector<Argv> pipe = PipeFor(*this, subject, config);
  Launch launch = installation_.LaunchOf(pipe, &gpu);
  Verdicts verdicts;
  launch.directory = scratch_;
  launch.timeout = std::chrono::seconds(work_.verify_timeout_s());
  launch.on_line = [&](std::string_view line) { verdicts.Read(line); };
  ASSIGN_OR_RETURN(const Exit exit, installation_.Run(launch, stop));
  if (exit.ok() && verdicts.count > 0 && verdicts.complaint.empty()) {
    return Step{.device = exit.wall, .verified = true};
  }

  const bool timed_out = exit.kind == Exit::Kind::kTimedOut;
  const bool ran = exit.ok() || timed_out || exit.command + 1 == pipe.size();
  const std::string tool = timed_out ? "verification" : Path(pipe[exit.command][0]).filename();
  pb::Failure failure = FailureOf(exit, tool, ran ? pb::RUN_ERROR : pb::COMPILE_ERROR, "verify");
  if (!verdicts.complaint.empty()) {
    failure.set_outcome(pb::WRONG_RESULT);
    failure.set_message(verdicts.complaint);
  } else if (exit.ok()) {
    failure.set_message("the harness printed no verdict");
  }
  failure.set_on_card(ran);
  failure.set_reproduce(PipeText(pipe));
  return Step{.failure = std::move(failure), .device = exit.wall};
}

}  // namespace winnow::rocmlir
