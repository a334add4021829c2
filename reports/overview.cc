#include "reports/overview.h"

#include <fmt/format.h>

#include <map>

#include "proto/convert.h"
#include "proto/listing.h"
#include "proto/measurement.h"
#include "proto/outcome.h"
#include "reports/bench_formats.h"
#include "reports/config_text.h"
#include "reports/escape.h"
#include "reports/evidence.h"
#include "reports/standing.h"
#include "reports/verdict.h"
#include "reports/wording.h"

namespace winnow {
namespace {

constexpr size_t kMaxDisqualified = 20;

// Each flag that the table uses, and what it means.
using Legend = std::map<std::string_view, std::string_view>;

std::string Flags(const pb::Contest& contest, Legend& legend) {
  std::vector<std::string_view> flags;
  const auto flag = [&](bool applies, std::string_view name, std::string_view meaning) {
    if (!applies) return;
    flags.push_back(name);
    legend[name] = meaning;
  };
  const bool kept = KeptIncumbent(contest);
  flag(kept, "kept", "the config in use stays, since no other was measurably faster");
  flag(contest.has_incumbent() && !kept, "replaced",
       "the config in use was beaten or no longer works; `winnow why` says which");
  flag(IsTie(contest.ranking()) && !kept, "tie",
       "the final could not tell the best few apart, so the first in the space won");
  flag(!WinnerOf(contest)->verified(), "unverified",
       "the job has no reference to check the winner's output against");
  flag(contest.partial(), "partial", "a budget left configs untried; a later run carries on");
  return fmt::format("{}", fmt::join(flags, ", "));
}

// The cells from TIME on.
std::vector<std::string> WinnerCells(const pb::Contest& contest, const Space& space,
                                     Legend& legend) {
  if (const pb::Ranking::Place* winner = WinnerOf(contest)) {
    const Summary summary = FromProto(winner->summary());
    return {TimeText(summary.median), PercentText(Spread(summary)),
            CountText(summary.count), MarginText(contest.ranking()),
            Flags(contest, legend),   ConfigText(NamedConfig(space, contest, winner->index()))};
  }
  if (contest.phase() != pb::Contest::DONE && contest.has_leader()) {
    return {TimeText(ToNanoseconds(contest.leader_ps())),
            "",
            "",
            "",
            "best so far",
            ConfigText(NamedConfig(space, contest, contest.leader()))};
  }
  return {"", "", "", "", contest.phase() == pb::Contest::DONE ? "no winner" : "no winner yet", ""};
}

Status AddDisqualified(const JobView& view, const std::vector<Space>& spaces, Overview& overview) {
  size_t count = 0;
  for (const pb::Contest& contest : view.status().contests()) {
    if (contest.disqualified().empty() || ++count > kMaxDisqualified) continue;
    const Index index = contest.disqualified(0);
    ASSIGN_OR_RETURN(const pb::Result result, view.ResultOf(contest, index));
    std::string& note = overview.notes.emplace_back(
        fmt::format("disqualified: {} would have led {}",
                    ConfigText(NamedConfig(spaces[contest.problem()], contest, index)),
                    ContestText(view.job(), contest)));
    const pb::Attempt* deciding = Deciding(result);
    if (deciding != nullptr && deciding->has_failure()) {
      note += ", but " + FailureText(deciding->failure());
    }
    if (contest.disqualified_size() > 1) {
      note += fmt::format("; `winnow why` names {} more", contest.disqualified_size() - 1);
    }
  }
  if (count > kMaxDisqualified) {
    overview.notes.push_back("disqualified: configs of " +
                             Counted(count - kMaxDisqualified, "more problem"));
  }
  return OkStatus();
}

Status AddWinners(const JobView& view, Overview& overview) {
  ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(view.job()));
  const bool devices = HasSeveralDeviceClasses(view.status());
  Legend legend;
  overview.winners = {
      {"PROBLEM", "DEVICE", "TIME", "SPREAD", "SAMPLES", "MARGIN (95%)", "NOTE", "CONFIG"}};
  for (const pb::Contest& contest : EveryContest(view.job(), view.status())) {
    std::vector<std::string> row = WinnerCells(contest, spaces[contest.problem()], legend);
    row.insert(row.begin(), {Printable(view.job().problems(contest.problem()).name()),
                             devices ? Printable(Name(contest.device_class())) : ""});
    overview.winners.push_back(std::move(row));
  }
  DropEmptyColumns(overview.winners);
  for (const auto& [flag, meaning] : legend)
    overview.notes.push_back(fmt::format("{}: {}", flag, meaning));
  return AddDisqualified(view, spaces, overview);
}

}  // namespace

StatusOr<Overview> OverviewOf(const JobView& view) {
  const pb::Job& job = view.job();
  const pb::JobStatus& status = view.status();
  Overview overview{.state = StateText(job, status.record()),
                    .facts = {CountsText(job, status), SecondsText(status)}};
  if (!status.contests().empty() && !HasSeveralDeviceClasses(status)) {
    overview.facts.push_back("device: " + Printable(Name(status.contests(0).device_class())));
  }
  if (!status.record().error().empty()) {
    overview.facts.push_back("error: " + Clipped(status.record().error(), 4000));
  }
  if (!status.waiting_for().empty()) {
    overview.facts.push_back("waiting for " + Clipped(status.waiting_for(), 4000));
  }
  for (const std::string& card : status.record().lost_cards()) {
    overview.facts.push_back(Clipped(card, 4000));
  }
  if (!BottleneckName(status).empty()) {
    overview.facts.push_back(fmt::format("bottleneck: {}", BottleneckName(status)));
  }
  if (job.kind() == pb::Job::TUNE) RETURN_IF_ERROR(AddWinners(view, overview));
  if (job.kind() == pb::Job::BENCH) {
    ASSIGN_OR_RETURN(const BenchTable table, BenchTableOf(job, status));
    overview.winners = BenchRows(table);
    overview.notes = table.notes;
  }
  ASSIGN_OR_RETURN(overview.failures, view.Failures());
  if (status.record().state() == pb::JobRecord::DONE) overview.findings = Findings(job, status);
  return overview;
}

}  // namespace winnow
