#include "reports/summary.h"

#include <fmt/chrono.h>

#include "proto/convert.h"
#include "proto/outcome.h"
#include "reports/bench_formats.h"
#include "reports/escape.h"
#include "reports/output.h"
#include "reports/overview.h"
#include "reports/pace.h"
#include "reports/standing.h"
#include "reports/verdict.h"
#include "reports/wording.h"

namespace winnow {
namespace {

std::string Lines(std::string_view prefix, std::span<const std::string> lines) {
  std::string text;
  for (const std::string& line : lines) text.append(prefix).append(line).append("\n");
  return text;
}

std::string GroupText(const pb::Job& job, const pb::FailureGroup& group) {
  std::string text =
      fmt::format("{}: {}\n", Counted(group.count(), CandidateNoun(job)), group.what());
  const auto add = [&](std::string_view label, const std::string& line) {
    if (!line.empty()) text += fmt::format("  {}{}\n", label, line);
  };
  add("| ", group.telling_line());
  add("", SharedText(job, group));
  add("first: ", group.example());
  // A tune's losers are expected to fail, and a compiler's command can fill the screen.
  if (job.kind() == pb::Job::SWEEP) add("reproduce: ", group.reproduce());
  return text;
}

void AddIdentity(const pb::JobRecord& record, Json& json) {
  json.Key("job").Text(JobId(record)).Key("name").Text(record.name());
  json.Key("state").Text(StateName(record));
}

void AddProgress(const pb::JobStatus& status, Json& json) {
  const pb::JobRecord& record = status.record();
  const pb::Tally& tally = status.tally();
  AddIdentity(record, json);
  json.Key("submitter").Text(record.submitter());
  json.Key("submitted_unix_ms").Any(record.submitted_unix_ms());
  json.Key("priority").Any(int64_t{record.priority()});
  if (!record.error().empty()) json.Key("error").Text(record.error());
  if (!status.waiting_for().empty()) json.Key("waiting_for").Text(status.waiting_for());
  if (!record.lost_cards().empty()) {
    json.Key("lost_cards").Array();
    for (const std::string& card : record.lost_cards()) json.Text(card);
    json.EndArray();
  }
  if (!BottleneckName(status).empty()) json.Key("bottleneck").Text(BottleneckName(status));
  json.Key("expected").Count(status.expected());
  json.Key("reused").Count(tally.reused()).Key("flaky").Count(tally.flaky());
  json.Key("counts").Object();
  for (int i = 0; i < pb::Outcome_ARRAYSIZE; ++i) {
    const auto outcome = static_cast<pb::Outcome>(i);
    json.Key(Name(outcome)).Count(CountOf(tally, outcome));
  }
  json.EndObject().Key("seconds").Object().Key("wall").Real(record.wall_ns() / 1e9);
  json.Key("compile").Real(tally.compile_ns() / 1e9).Key("device").Real(tally.device_ns() / 1e9);
  json.EndObject();
}

Status AddFailures(const JobView& view, Json& json) {
  ASSIGN_OR_RETURN(const pb::FailureGroups groups, view.Failures());
  json.Key("failures").Array();
  for (const pb::FailureGroup& group : groups.largest()) {
    json.Object().Key("count").Count(group.count()).Key("outcome").Text(Name(group.outcome()));
    json.Key("flaky").Flag(group.flaky()).Key("what").Text(group.what());
    json.Key("line")
        .Text(group.telling_line())
        .Key("shared")
        .Texts(std::vector(group.shared().begin(), group.shared().end()));
    json.Key("passes_sharing").Count(group.passes_sharing());
    json.Key("first").Text(group.example()).Key("reproduce").Text(group.reproduce()).EndObject();
  }
  json.EndArray().Key("other_failures").Count(groups.others());
  return OkStatus();
}

}  // namespace

Status WriteSummaryText(const JobView& view, const Sink& sink) {
  ASSIGN_OR_RETURN(const Overview overview, OverviewOf(view));
  const pb::Job& job = view.job();
  std::string text = overview.state + "\n" + Lines("  ", overview.facts);
  for (const pb::FailureGroup& group : overview.failures.largest())
    text += "\n" + GroupText(job, group);
  if (overview.failures.others() > 0) text += "\n" + OthersText(job, overview.failures) + "\n";
  if (!overview.winners.empty()) text += "\n" + Aligned(overview.winners);
  if (!overview.notes.empty()) text += "\n" + Lines("", overview.notes);
  if (!overview.findings.empty()) text += "\n" + Lines("FAILED: ", overview.findings);
  return sink(text);
}

Status WriteSummaryJson(const JobView& view, const Sink& sink) {
  const pb::Job& job = view.job();
  const pb::JobStatus& status = view.status();
  const bool sweep = job.kind() == pb::Job::SWEEP;
  Output output(sink);
  Json json(output.text());
  json.Object();
  AddProgress(status, json);
  json.Key("kind").Text(Name(job.kind()));
  if (job.options().shards() > 0) {
    json.Key("shard").Count(job.options().shard()).Key("shards").Count(job.options().shards());
  }
  const bool done = status.record().state() == pb::JobRecord::DONE;
  json.Key("findings").Texts(done ? Findings(job, status) : std::vector<std::string>());
  if (sweep) RETURN_IF_ERROR(AddFailures(view, json));
  if (job.kind() == pb::Job::BENCH) {
    ASSIGN_OR_RETURN(const BenchTable table, BenchTableOf(job, status));
    AddBench(table, json);
    json.EndObject();
    return sink(output.text() + '\n');
  }
  json.Key("problems").Array();
  if (!sweep) {
    ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(job));
    for (const pb::Contest& contest : EveryContest(job, status)) {
      AddStanding(job, contest, spaces[contest.problem()], json);
      RETURN_IF_ERROR(output.Spill());
    }
  }
  json.EndArray().EndObject();
  output.text() += '\n';
  return output.Flush();
}

Status WriteSubmittedJson(const pb::JobRecord& record, const Sink& sink) {
  std::string text;
  Json json(text);
  AddIdentity(record, json.Object());
  json.EndObject();
  return sink(text + "\n");
}

Status WriteJobListText(std::span<const pb::JobStatus> jobs, const Sink& sink) {
  if (jobs.empty()) return sink("No jobs.\n");
  Table table = {{"JOB", "NAME", "STATE", "DONE", "FAILING", "TIME", "SUBMITTED", "BY", "NOTE"}};
  for (const pb::JobStatus& status : jobs) {
    const pb::JobRecord& record = status.record();
    const uint64_t total = Total(status.tally());
    std::string note = record.error().substr(0, record.error().find('\n'));
    if (!BottleneckName(status).empty())
      note = fmt::format("bottleneck: {}", BottleneckName(status));
    if (!status.waiting_for().empty()) note = "waiting for " + status.waiting_for();
    table.push_back({JobId(record), Clipped(record.name(), 60), StateName(record),
                     CountText(total) + "/" + CountText(std::max(total, status.expected())),
                     CountText(Failed(status.tally())), TimeText(record.wall_ns()),
                     fmt::format("{:%F %R}", fmt::localtime(record.submitted_unix_ms() / 1000)),
                     Clipped(record.submitter(), 40), Clipped(note, 80)});
  }
  DropEmptyColumns(table);
  return sink(Aligned(table));
}

Status WriteJobListJson(std::span<const pb::JobStatus> jobs, const Sink& sink) {
  std::string text;
  Json json(text);
  json.Object().Key("jobs").Array();
  for (const pb::JobStatus& status : jobs) {
    AddProgress(status, json.Object());
    json.EndObject();
  }
  json.EndArray().EndObject();
  return sink(text + "\n");
}

}  // namespace winnow
