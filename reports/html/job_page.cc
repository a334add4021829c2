#include "reports/html/job_page.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/statistics.h"
#include "proto/outcome.h"
#include "reports/config_text.h"
#include "reports/escape.h"
#include "reports/html/bench_page.h"
#include "reports/html/document.h"
#include "reports/html/grid.h"
#include "reports/html/plot.h"
#include "reports/html/survey.h"
#include "reports/overview.h"
#include "reports/standing.h"
#include "reports/wording.h"

namespace winnow::html {
namespace {

constexpr size_t kMostFactors = 24;
// With more parameters than this, a config is one cell.
constexpr int kMostColumns = 24;

bool IsSweep(const JobView& view) { return view.job().kind() == pb::Job::SWEEP; }

std::string PartOf(uint64_t part, uint64_t whole) {
  return whole == 0 ? "" : PercentText(static_cast<double>(part) / whole);
}

Html Heading(const JobView& view) {
  constexpr std::string_view kKinds[] = {"Tune", "Sweep", "Bench"};
  const pb::JobStatus& status = view.status();
  const pb::JobRecord& record = status.record();
  const bool one_class = !status.contests().empty() && !HasSeveralDeviceClasses(status);
  Html out = Title(JobLabel(view.job(), record),
                   {fmt::format("{}, job {}", kKinds[view.job().kind()], JobId(record)),
                    one_class ? Name(status.contests(0).device_class()) : "",
                    record.submitted_unix_ms() == 0 ? "" : MomentText(record.submitted_unix_ms()),
                    record.submitter()},
                   StateBadge(record));
  if (!record.error().empty()) out += Notice(Clipped(record.error(), 4000), Tone::kBad);
  if (record.state() != pb::JobRecord::DONE) {
    out += Notice("This is only what the job has so far: " + CountsText(view.job(), status),
                  Tone::kWarning);
  }
  if (!status.waiting_for().empty()) {
    out += Notice("Waiting for " + Clipped(status.waiting_for(), 4000), Tone::kWarning);
  }
  for (const std::string& card : record.lost_cards()) {
    out += Notice(Clipped(card, 4000), Tone::kWarning);
  }
  return out;
}

Html Totals(const JobView& view, const Survey& survey) {
  const pb::Tally& tally = view.status().tally();
  const Group& all = survey.all;
  std::vector<Tile> tiles = {
      {IsSweep(view) ? "Cases" : "Configs", CountText(Total(tally)),
       tally.reused() == 0 ? "" : CountText(tally.reused()) + " reused"},
      {"Failed", CountText(all.failed), all.failed == 0 ? "" : PartOf(all.failed, all.count),
       all.failed > 0 && IsSweep(view) ? Tone::kBad : Tone::kPlain}};
  if (!IsSweep(view) && all.times.count() > 0) {
    tiles.push_back({"Within 10% of the best", CountText(survey.near_best),
                     PartOf(survey.near_best, all.times.count()) + " of those timed"});
    tiles.push_back(
        {"The median config", TextOf(all.times.Quantile(0.5), Unit::kRatio), "the best time"});
  }
  tiles.push_back({"Wall time", TimeText(view.status().record().wall_ns())});
  tiles.push_back({"On devices", TimeText(tally.device_ns())});
  tiles.push_back({"On hosts", TimeText(tally.compile_ns()), "compiles and stages"});
  return Tiles(tiles);
}

Html Winners(const JobView& view, const Overview& overview) {
  if (overview.winners.empty()) return {};
  const std::vector<std::string>& headings = overview.winners.front();
  std::vector<Grid::Column> columns;
  for (const std::string& heading : headings) {
    const bool text = heading == "PROBLEM" || heading == "DEVICE" || heading == "NOTE";
    columns.push_back(
        {heading[0] + absl::AsciiStrToLower(heading.substr(1)), heading == "CONFIG" ? Grid::kCode
                                                                : text ? Grid::kText
                                                                       : Grid::kNumber});
  }
  Grid grid(std::move(columns));
  size_t row = 0;
  for (const pb::Contest& contest : EveryContest(view.job(), view.status())) {
    std::vector<Cell> cells;
    for (const std::string& text : overview.winners.at(++row)) {
      const bool time = headings[cells.size()] == "TIME" && !text.empty();
      cells.push_back(Cell::Text(text));
      if (!time) continue;
      const pb::Ranking::Place* winner = WinnerOf(contest);
      cells.back().key = winner != nullptr ? winner->summary().median_ps() : contest.leader_ps();
    }
    grid.Add(std::move(cells));
  }
  Html out = grid.Drawn();
  for (const std::string& note : overview.notes) out += Note(note);
  return Section("Winners", "", out);
}

Axis TimeAxis(const JobView& view) {
  return IsSweep(view) ? Axis{"duration", Unit::kNanoseconds}
                       : Axis{"time, as a multiple of the best", Unit::kRatio};
}

Html Times(const JobView& view, const Survey& survey) {
  const pb::Tally& tally = view.status().tally();
  std::vector<Share> outcomes;
  for (int number = 0; number < pb::Outcome_ARRAYSIZE && Total(tally) > CountOf(tally, pb::OK);
       ++number) {
    const auto outcome = static_cast<pb::Outcome>(number);
    const uint64_t count = CountOf(tally, outcome);
    outcomes.push_back(
        {Name(outcome), static_cast<double>(count) / Total(tally), CountText(count)});
  }
  std::vector<Share> weights;
  for (const Factor& factor : survey.factors) {
    if (IsSweep(view) || weights.size() == 12 || survey.all.times.count() == 0) break;
    weights.push_back({factor.name, factor.of_time, fmt::format("{:.0f}%", 100 * factor.of_time)});
  }
  const std::string rough =
      survey.stopped_early == 0 ? "" : CountText(survey.stopped_early) + " stopped early";
  Html figures = Figure("Time distribution", rough, Histogram(survey.all.times, TimeAxis(view)));
  figures += Figure("What matters", "share of the variance of log time", Shares(weights));
  figures += Figure("Outcomes", "", Shares(outcomes));
  return Section("Times and outcomes", "", Figures(figures));
}

Html Effects(const JobView& view, const Survey& survey) {
  const bool by_failures =
      survey.all.failed > 0 && (IsSweep(view) || survey.all.times.count() == 0);
  Html figures;
  for (size_t at = 0; at < std::min(survey.factors.size(), kMostFactors); ++at) {
    const Factor& factor = survey.factors[at];
    std::vector<Box> boxes;
    std::vector<Share> shares;
    for (const Group& group : factor.groups) {
      const double failing = static_cast<double>(group.failed) / group.count;
      std::string remark = CountText(group.count);
      if (group.failed > 0) remark += fmt::format(", {:.0f}% fail", std::max(1.0, 100 * failing));
      boxes.push_back({group.label, &group.times, remark});
      shares.push_back({group.label, failing,
                        fmt::format("{} of {}", CountText(group.failed), CountText(group.count))});
    }
    figures +=
        Figure(factor.name, "",
               by_failures ? Shares(shares) : Boxes(boxes, survey.all.times, TimeAxis(view)));
  }
  std::string note = by_failures ? "For each value, the share that fail."
                                 : "For each value: the fastest (dot), the middle half (box), the "
                                   "median (line) and how many ran.";
  note += " The strongest effects come first.";
  if (survey.factors.size() > kMostFactors) {
    note += fmt::format(" {} weaker ones are left out.", survey.factors.size() - kMostFactors);
  }
  return Section("Effect of each parameter", note,
                 figures.empty() ? Html() : Html("<div class=packed>{}</div>", figures));
}

Html Causes(const JobView& view, const pb::FailureGroups& failures) {
  const std::string_view noun = CandidateNoun(view.job());
  Html out;
  for (const pb::FailureGroup& group : failures.largest()) {
    out.Add("<article><h3>{} {}</h3>", Badge(Counted(group.count(), noun), Tone::kBad),
            group.what());
    if (!group.telling_line().empty()) out.Add("<p><code>{}</code></p>", group.telling_line());
    if (std::string shared = SharedText(view.job(), group); !shared.empty()) {
      shared[0] = absl::ascii_toupper(shared[0]);
      out.Add("<p>{}.</p>", shared);
    }
    out.Add("<p class=faint>The first: <code>{}</code></p>", group.example());
    if (!group.output().empty()) {
      out.Add("<details><summary>Its output</summary><pre>{}</pre></details>",
              Html::Lines(group.output()));
    }
    if (!group.reproduce().empty()) {
      out.Add("<details><summary>To run it again</summary><pre>{}</pre></details>",
              group.reproduce());
    }
    out.Add("</article>\n");
  }
  if (failures.others() > 0) out += Note(OthersText(view.job(), failures) + ".");
  return Section("Failures by cause", "", out);
}

Html Candidates(const JobView& view, const Survey& survey) {
  if (survey.listed.empty()) return {};
  const pb::Job& job = view.job();
  const bool devices = HasSeveralDeviceClasses(view.status());
  const bool spread_out = job.space().parameters_size() <= kMostColumns;
  std::vector<Grid::Column> columns = {
      {"Problem"},
      {"Device"},
      {"Outcome"},
      {IsSweep(view) ? "Duration" : "Time", Grid::kNumber},
      {"To best", Grid::kNumber},
      {"Samples", Grid::kNumber},
      {"Note", survey.all.failed > 0 ? Grid::kProse : Grid::kText}};
  if (!spread_out) columns.push_back({"Config", Grid::kCode});
  std::vector<bool> varies;
  for (const auto& [name, value] : spread_out ? survey.listed[0].config : Bindings()) {
    const pb::Parameter& parameter = job.space().parameters(static_cast<int>(varies.size()));
    varies.push_back(job.space().listed() ||
                     parameter.values_size() + parameter.range().count() > 1);
    const bool number =
        std::holds_alternative<int64_t>(value) || std::holds_alternative<double>(value);
    columns.push_back({name, number ? Grid::kNumber : Grid::kText});
  }
  Grid grid(std::move(columns));
  for (const Listed& one : survey.listed) {
    const bool timed = one.slowdown > 0;
    std::vector<Cell> row = {
        Cell::Text(job.problems_size() > 1
                       ? Clipped(job.problems(one.contest->problem()).name(), 300)
                       : ""),
        Cell::Text(devices ? Name(one.contest->device_class()) : ""),
        Cell::Text(Name(one.outcome), IsFailing(one.outcome) ? Tone::kBad : Tone::kPlain),
        one.time_ns > 0 ? Cell::Time(one.time_ns) : Cell(),
        timed ? Cell::Text(fmt::format("{:.3f}×", one.slowdown)) : Cell(),
        timed ? Cell::Count(one.samples) : Cell(),
        Cell::Text(one.remark)};
    if (spread_out) {
      for (size_t at = 0; at < one.config.size(); ++at) {
        row.push_back(varies[at] ? Cell::Text(Clipped(ToString(one.config[at].value), 300))
                                 : Cell());
      }
    } else {
      row.push_back(Cell::Text(Clipped(ConfigText(one.config), 1000)));
    }
    grid.Add(std::move(row));
  }
  const uint64_t total = Total(view.status().tally());
  const std::string note =
      total <= Survey::kMostListed
          ? ""
          : fmt::format(
                "{} of {}: {}. `winnow export --format results-csv` has them all.",
                CountText(survey.listed.size()), CountText(total),
                IsSweep(view) ? "the failures, then the longest" : "the closest to the best");
  return Section(IsSweep(view) ? "Cases" : "Configs", note, grid.Drawn());
}

}  // namespace

Html StateBadge(const pb::JobRecord& record) {
  const Tone tone = record.state() == pb::JobRecord::FAILED        ? Tone::kBad
                    : record.state() == pb::JobRecord::INTERRUPTED ? Tone::kWarning
                    : StateName(record) == "running"               ? Tone::kGood
                                                                   : Tone::kPlain;
  return Badge(StateName(record), tone);
}

StatusOr<Html> JobReport(const JobView& view) {
  Html out = Heading(view);
  if (view.job().kind() == pb::Job::BENCH) {
    ASSIGN_OR_RETURN(const BenchTable table, BenchTableOf(view.job(), view.status()));
    return out += BenchReport(table);
  }
  ASSIGN_OR_RETURN(const Overview overview, OverviewOf(view));
  ASSIGN_OR_RETURN(Survey survey, SurveyOf(view));
  const bool by_failures = IsSweep(view) && survey.all.failed > 0;
  std::ranges::stable_sort(survey.factors, std::greater(),
                           by_failures ? &Factor::of_failures : &Factor::of_time);
  for (const std::string& finding : overview.findings) out += Notice(finding, Tone::kBad);
  out += Totals(view, survey);
  out += Winners(view, overview);
  if (IsSweep(view)) out += Causes(view, overview.failures);
  out += Times(view, survey);
  out += Effects(view, survey);
  if (!IsSweep(view)) out += Causes(view, overview.failures);
  return out += Candidates(view, survey);
}

Status WriteJobPage(const JobView& view, const Sink& sink) {
  ASSIGN_OR_RETURN(const Html report, JobReport(view));
  return sink(Document(JobLabel(view.job(), view.status().record()), report));
}

}  // namespace winnow::html
