#include "backends/rocmlir/sweeps/stages.h"

#include <algorithm>

#include "backends/command/command.pb.h"
#include "backends/rocmlir/tools.h"

namespace winnow::rocmlir {
namespace {

using namespace std::chrono_literals;
using Stage = pb::CommandStage;

// The stages, by the names that the scripts print.
constexpr const char* kGenerate = "rocmlir-gen";
constexpr const char* kApplicability = "--kernel-pipeline=applicability";
constexpr const char* kHostLowering = "--host-pipeline=highlevel";
constexpr const char* kLowering = "rocmlir-driver";
constexpr const char* kRunner = "mlir-runner";

constexpr const char* kCorrect = R"(\[1 1 1\])";
constexpr int kNotApplicableExit = 2;
constexpr uint64_t kArtifactCap = 8 << 20;
constexpr Duration kNoTimeout = 24h * 365;
// rocMLIR's scripts wait for ever for a compiler.
constexpr Duration kLeastCompileTimeout = 1h;

class Pipeline {
 public:
  Pipeline(const Dialect& dialect, Duration timeout, pb::CommandWork& work)
      : tools_(Installation::Elsewhere(kToolchainPlaceholder, dialect)),
        timeout_(timeout),
        work_(work) {}

  Stage& Generate(const Suite& suite) {
    return Compile(kGenerate, tools_.Tool("rocmlir-gen", GeneratorWords(suite)), "generated.mlir");
  }

  Stage& Lower(const char* name, Argv flags, const char* product) {
    flags.push_back(input());
    Stage& stage = Compile(name, tools_.Tool("rocmlir-driver", std::move(flags)), product);
    stage.add_ir(0);
    return stage;
  }

  Stage& Run() {
    std::vector<Argv> pipe = {tools_.Runner()};
    if (tools_.dialect().triton()) {
      pipe.insert(pipe.begin(), {"cat", input()});  // rocm-run is only known to read its stdin.
    } else {
      pipe[0].push_back(input());
    }
    Stage& stage = Add(kRunner, pipe);
    stage.mutable_rules()->set_stdout_pattern(kCorrect);
    return stage;
  }

 private:
  std::string input() const { return work_.stages().rbegin()->stdout_file(); }

  Stage& Add(const char* name, const std::vector<Argv>& pipe) {
    Stage& stage = *work_.add_stages();
    stage.set_name(name);
    stage.set_timeout_ns(timeout_.count());
    for (const Argv& argv : pipe) stage.add_pipe()->mutable_argv()->Add(argv.begin(), argv.end());
    return stage;
  }

  Stage& Compile(const char* name, const Argv& command, const char* product) {
    Stage& stage = Add(name, {command});
    stage.set_kind(Stage::COMPILE);
    stage.set_stdout_file(product);
    if (!tools_.dialect().triton()) {
      stage.set_timeout_ns(std::max(timeout_, kLeastCompileTimeout).count());
    }
    return stage;
  }

  const Installation tools_;
  const Duration timeout_;
  pb::CommandWork& work_;
};

void AddRocmlirStages(const Suite& suite, bool screen, Pipeline& pipeline) {
  const auto may_refuse = [](Stage& stage) {
    for (int status = 1; status <= 255; ++status)
      stage.mutable_rules()->add_inapplicable_exit(status);
  };
  may_refuse(pipeline.Generate(suite));
  may_refuse(pipeline.Lower(kApplicability, {kApplicability}, "applicable.mlir"));
  if (screen) return;
  pipeline.Lower(kLowering, {"--kernel-pipeline=full", "--host-pipeline=runner"}, "lowered.mlir");
  pipeline.Run();
}

void AddTritonStages(const Suite& suite, Pipeline& pipeline) {
  const auto may_refuse = [](Stage& stage) {
    stage.mutable_rules()->add_inapplicable_exit(kNotApplicableExit);
  };
  pipeline.Generate(suite);
  if (suite.kind == "attention" || suite.kind == "gemm_gemm") {
    may_refuse(pipeline.Lower(kHostLowering, {kHostLowering}, "host.mlir"));
  }
  may_refuse(pipeline.Lower(kLowering, {"-c"}, "lowered.mlir"));
  pipeline.Run().mutable_rules()->set_pass_pattern(kCorrect);
}

}  // namespace

void DraftSweep(const Suite& suite, const SweepTools& tools, const Staging& staging, Draft& draft) {
  pb::CommandWork work;
  work.set_device(pb::CommandWork::HIP);
  work.set_cases_per_gpu(staging.cases_per_gpu);
  work.set_artifact_cap(staging.screen ? 0 : kArtifactCap);
  draft.variables = {"ROCM_PATH", "HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK"};
  work.mutable_inherited()->Add(draft.variables.begin(), draft.variables.end());
  Pipeline pipeline(tools.dialect, staging.timeout_sec == 0 ? kNoTimeout : staging.timeout_sec * 1s,
                    work);
  if (suite.script == Script::kRocmlir) {
    AddRocmlirStages(suite, staging.screen, pipeline);
  } else {
    AddTritonStages(suite, pipeline);
  }

  pb::Job& job = draft.job;
  job.set_kind(pb::Job::SWEEP);
  job.set_name(suite.kind + (staging.screen ? "-screen" : ""));
  job.set_subject(job.name());
  job.add_problems()->set_name(job.name());
  *job.mutable_space() = suite.space;
  job.set_backend(kSweepBackend);
  tools.NoteIn(job);
  job.set_work(work.SerializeAsString());
}

Verdict VerdictOf(Script script, const pb::Failure& failure) {
  if (failure.outcome() == pb::OK) return Verdict::kPass;
  if (failure.outcome() == pb::INAPPLICABLE) return Verdict::kInapplicable;
  if (script == Script::kTriton && failure.outcome() == pb::TIMEOUT) return Verdict::kTimeout;
  const bool screens = failure.stage() == kGenerate || failure.stage() == kApplicability;
  return script == Script::kRocmlir && screens && failure.crashed() ? Verdict::kCrash
                                                                    : Verdict::kFail;
}

std::string_view Name(Script script, Verdict verdict) {
  constexpr std::string_view kNames[] = {"PASS", "NOT_APPLICABLE", "CRASH", "TIMEOUT", "FAIL"};
  if (verdict == Verdict::kInapplicable && script == Script::kRocmlir) return "INVALID";
  return kNames[static_cast<int>(verdict)];
}

std::string ReasonOf(const pb::Failure& failure, int64_t timeout_sec) {
  const std::string& stage = failure.stage();
  if (failure.outcome() == pb::TIMEOUT) {
    return fmt::format("Timeout in {} stage ({}s)", stage, timeout_sec);
  }
  if (failure.outcome() == pb::WRONG_RESULT) {
    return failure.message().starts_with("printed no line") ? "Runner produced no verifier output"
                                                            : "Runner returned incorrect result";
  }
  const char* const subject = stage == kGenerate        ? "rocmlir-gen"
                              : stage == kApplicability ? "Applicability pipeline"
                              : stage == kHostLowering  ? "Host lowering"
                              : stage == kLowering      ? "Lowering"
                                                        : "Runner";
  if (stage != kGenerate && failure.outcome() == pb::INAPPLICABLE) {
    return fmt::format("{} rejected config as not applicable", subject);
  }
  // Python gives a signal as a negative status.
  return fmt::format("{} failed (exit {})", subject,
                     failure.signal() != 0 ? -failure.signal() : failure.exit_status());
}

bool IsCompilerCrash(const pb::Failure& failure) {
  return failure.crashed() && !IsOfRunner(failure);
}

bool IsOfRunner(const pb::Failure& failure) { return failure.stage() == kRunner; }

}  // namespace winnow::rocmlir
