#include "backends/rocmlir/sweeps/judging.h"

#include <algorithm>

#include "backends/rocmlir/sweeps/sweep_tools.h"
#include "proto/convert.h"

namespace winnow::rocmlir {

void NoteJudging(const Suite& suite, const Reporting& reporting, pb::Job& job) {
  *job.mutable_problems(0)->mutable_notes() =
      ToProto(Bindings{{"script", static_cast<int64_t>(suite.script)},
                       {"operation", suite.operation},
                       {"arguments", suite.arguments},
                       {"checks", suite.checks},
                       {"description", suite.description},
                       {"fail_on_crash", reporting.fail_on_crash},
                       {"timeout_sec", reporting.timeout_sec},
                       {"timeout_rate", reporting.timeout_rate}});
}

std::optional<Judging> JudgingOf(const pb::Job& job) {
  if (job.backend() != kSweepBackend || job.problems_size() != 1) return std::nullopt;
  const auto note = [&](const char* name) { return Named(job.problems(0).notes(), name); };
  if (!note("script").has_integer()) return std::nullopt;
  return Judging{{.script = static_cast<Script>(note("script").integer()),
                  .operation = note("operation").text(),
                  .space = job.space(),
                  .arguments = note("arguments").text(),
                  .checks = note("checks").text(),
                  .description = note("description").text()},
                 {.quiet = true,
                  .fail_on_crash = note("fail_on_crash").flag(),
                  .timeout_sec = note("timeout_sec").integer(),
                  .timeout_rate = note("timeout_rate").real()}};
}

}  // namespace winnow::rocmlir
