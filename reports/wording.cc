#include "reports/wording.h"

#include <fmt/format.h>

#include <cmath>

#include "proto/outcome.h"
#include "reports/escape.h"

namespace winnow {

std::string TimeText(double ns) {
  if (const auto seconds = static_cast<uint64_t>(ns / 1e9); seconds >= 3600) {
    return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
  } else if (seconds >= 100) {
    return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  }
  if (ns == 0) return "0 s";
  const char* const units[] = {"ns", "us", "ms", "s"};
  int unit = 0;
  for (; ns >= 1000 && unit < 3; ++unit) ns /= 1000;
  return fmt::format("{:.{}f} {}", ns, ns < 10 ? 3 : ns < 100 ? 2 : 1, units[unit]);
}

std::string PercentText(double fraction) {
  const double percent = 100 * fraction;
  if (percent != 0 && std::abs(percent) < 1) return fmt::format("{:.2g}%", percent);
  return fmt::format("{:.1f}%", percent);
}

std::string CountText(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string Counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", CountText(count), noun, count == 1 ? "" : "s");
}

std::string_view CandidateNoun(const pb::Job& job) {
  return job.kind() == pb::Job::SWEEP ? "case" : "config";
}

std::string JobId(const pb::JobRecord& record) {
  return record.id() == 0 ? "merged" : std::to_string(record.id());
}

std::string JobLabel(const pb::Job& job, const pb::JobRecord& record) {
  std::string name = Clipped(record.name(), 200);
  if (job.options().shards() == 0) return name;
  return fmt::format("{}, shard {}/{}", name, job.options().shard(), job.options().shards());
}

std::string StateName(const pb::JobRecord& record) {
  const bool paused = record.paused() && record.state() == pb::JobRecord::RUNNING;
  return paused ? "paused" : Name(record.state());
}

std::string_view BottleneckName(const pb::JobStatus& status) {
  constexpr std::string_view kNames[] = {"", "workers", "other jobs", "compiling", "devices"};
  static_assert(std::size(kNames) == pb::JobStatus::Bottleneck_ARRAYSIZE);
  const bool known = status.record().state() == pb::JobRecord::RUNNING &&
                     pb::JobStatus::Bottleneck_IsValid(status.bottleneck());
  return known ? kNames[status.bottleneck()] : "";
}

std::string StateText(const pb::Job& job, const pb::JobRecord& record) {
  return fmt::format("{} ({}) {} {}", record.id() == 0 ? "Merged job" : "Job " + JobId(record),
                     JobLabel(job, record), record.state() == pb::JobRecord::FAILED ? "has" : "is",
                     StateName(record));
}

std::string CountsText(const pb::Job& job, const pb::JobStatus& status) {
  const pb::Tally& tally = status.tally();
  const uint64_t total = Total(tally);
  const bool done = status.record().state() == pb::JobRecord::DONE;
  const bool short_of = (!done || job.options().fail_fast()) && total < status.expected();
  std::string text = short_of ? CountText(total) + " of " : "";
  text += Counted(short_of ? status.expected() : total, CandidateNoun(job));
  const char* separator = ": ";
  for (int i = 0; i < pb::Outcome_ARRAYSIZE; ++i) {
    const auto outcome = static_cast<pb::Outcome>(i);
    if (const uint64_t count = CountOf(tally, outcome); count > 0) {
      text += fmt::format("{}{} {}", separator, CountText(count), Name(outcome));
      separator = ", ";
    }
  }
  if (tally.flaky() > 0) text += fmt::format("; {} flaky", CountText(tally.flaky()));
  if (tally.reused() > 0) text += fmt::format("; {} reused", CountText(tally.reused()));
  if (done && short_of) text += "; stopped by --fail-fast";
  return text;
}

std::string SecondsText(const pb::JobStatus& status) {
  return fmt::format("{} wall, {} in compiles and host stages, {} on devices",
                     TimeText(status.record().wall_ns()), TimeText(status.tally().compile_ns()),
                     TimeText(status.tally().device_ns()));
}

std::string ContestText(const pb::Job& job, const pb::Contest& contest) {
  const std::string& problem = job.problems(contest.problem()).name();
  if (!contest.has_device_class()) return Printable(problem);
  return Printable(problem + " on " + Name(contest.device_class()));
}

std::string FailureText(const pb::Failure& failure, bool flaky) {
  std::string text = (flaky ? "flaky " : "") + Name(failure.outcome());
  if (!failure.stage().empty()) text += " in " + Clipped(failure.stage(), 100);
  if (!failure.message().empty()) text += ": " + Clipped(failure.message(), 500);
  return text;
}

std::string MarginText(const pb::Ranking& ranking) {
  if (ranking.places_size() < 2) return "";
  std::string text = (ranking.margin() < 0 ? "" : "+") + PercentText(ranking.margin());
  if (!std::isfinite(ranking.margin_low()) || !std::isfinite(ranking.margin_high())) return text;
  return fmt::format("{} ({} to {})", text, PercentText(ranking.margin_low()),
                     PercentText(ranking.margin_high()));
}

}  // namespace winnow
