#include "backends/rocmlir/failure.h"

#include <re2/re2.h>
#include "process/shell_quote.h"
#include "process/user.h"
#include "toolchain/tools.h"

namespace winnow::rocmlir {

namespace {

constexpr int kHungStatus = 3;

bool Says(const Exit& exit, const char* pattern) {
  return RE2::PartialMatch(exit.output, RE2(pattern, RE2::Latin1));
}

}  // namespace

Status CheckStarted(const Launch& launch, const Exit& exit) {
  if (exit.ok()) return OkStatus();
  const std::string& program = launch.pipe[exit.command].front();
  if (exit.kind == Exit::Kind::kNotStarted) {
    return Broken("{} {}{}", program, Describe(exit), RightsAdvice());
  }
  if (const auto complaint = LoaderComplaint(exit)) return Broken("{}", *complaint);
  if (exit.output.find("Unknown command line argument") == std::string::npos) return OkStatus();
  return Broken("rocMLIR refuses an option; `winnow doctor` checks the build\n{}", LastWords(exit));
}

pb::Failure FailureOf(const Exit& exit, std::string_view tool, pb::Outcome outcome,
                      std::string stage) {
  pb::Failure failure;
  failure.set_outcome(exit.kind == Exit::Kind::kTimedOut ? pb::TIMEOUT : outcome);
  failure.set_message(fmt::format("{} {}", tool, Describe(exit)));
  failure.set_stage(std::move(stage));
  failure.set_exit_status(exit.status);
  failure.set_signal(exit.signal);
  failure.set_output(exit.output);
  failure.set_out_of_memory(exit.kind == Exit::Kind::kOutOfMemory);
  failure.set_crashed(exit.kind == Exit::Kind::kSignaled);
  return failure;
}

bool FailedToCompile(const Exit& exit) { return Says(exit, "pipeline failed|Compilation failed"); }

pb::Failure Diagnose(const Viewed& viewed, bool compiles) {
  const Exit& exit = viewed.exit;
  const bool launched = !viewed.unfinished.empty() || exit.status == kHungStatus ||
                        Says(exit, "Kernel execution failed|Memory access fault|HSA_STATUS");
  // One that gives up before it has printed anything has more likely failed to get its GPU ready.
  const bool died = exit.kind != Exit::Kind::kExited;
  if (compiles && (FailedToCompile(exit) || (died && !launched))) {
    return FailureOf(exit, kTuningDriver, pb::COMPILE_ERROR, "compile");
  }
  pb::Failure failure = FailureOf(exit, kTuningDriver, pb::RUN_ERROR, "run");
  failure.set_on_card(true);
  if (exit.status == kHungStatus || exit.kind == Exit::Kind::kTimedOut) {
    failure.set_outcome(pb::TIMEOUT);
    failure.set_message("the kernel hung");
  } else if (exit.ok()) {
    failure.set_message("the driver printed no time");
  }
  return failure;
}

bool FoundNothingApplicable(const Exit& exit) {
  return Says(exit, "No configurations compiled|No valid configurations");
}

pb::Failure Inapplicable() {
  pb::Failure failure;
  failure.set_outcome(pb::INAPPLICABLE);
  failure.set_stage("compile");
  failure.set_message("N/A");
  return failure;
}

std::string PipeText(const std::vector<Argv>& pipe) {
  std::string text;
  for (const Argv& command : pipe) text += (text.empty() ? "" : " | ") + ShellQuote(command);
  return text;
}

}  // namespace winnow::rocmlir
