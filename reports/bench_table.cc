#include "reports/bench_table.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "core/expression.h"
#include "db/bench.h"
#include "db/lineup.h"
#include "proto/convert.h"
#include "proto/measurement.h"
#include "proto/outcome.h"
#include "reports/escape.h"
#include "reports/standing.h"
#include "reports/wording.h"

namespace winnow {
namespace {

constexpr size_t kNamed = 10;
constexpr size_t kLongestNote = 1000;

bool LacksRow(const BenchCell& cell) {
  return cell.failure && cell.failure->outcome() == pb::INAPPLICABLE &&
         cell.failure->stage() == kNoConfigStage;
}

BenchCell CellOf(const pb::Score& score, pb::Contender::Role role) {
  BenchCell cell{.verified = score.verified(),
                 .counters = FromProto(score.counters()),
                 .verdict = score.verdict(),
                 .limit = score.limit(),
                 .measurements = score.measurements_size()};
  if (score.has_failure()) cell.failure = score.failure();
  if (std::cmp_less(score.standing(), score.measurements_size()) && !score.nights().empty()) {
    const Summary summary = FromProto(score.measurements(static_cast<int>(score.standing())));
    cell.time_ns = ToNanoseconds(score.nights().rbegin()->time_ps());
    cell.spread = Spread(summary);
    cell.samples = summary.count;
  }
  if (score.usual_ps() != 0) cell.usual_ns = ToNanoseconds(score.usual_ps());
  for (const pb::Score::Night& night : score.nights()) {
    cell.history.push_back(
        {night.job(), night.unix_s(), ToNanoseconds(night.time_ps()), night.verdict()});
  }
  cell.fails = role != pb::Contender::BASELINE &&
               (cell.verdict == pb::Score::SLOWER || (cell.failure && !LacksRow(cell)));
  return cell;
}

// "2 problems: square, tall"
std::string Listed(std::vector<std::string> names) {
  const size_t count = names.size();
  if (count > kNamed) {
    names.resize(kNamed);
    names.push_back(fmt::format("and {} more", CountText(count - kNamed)));
  }
  return fmt::format("{}: {}", Counted(count, "problem"), fmt::join(names, "; "));
}

class Annotator {
 public:
  Annotator(BenchTable& table, bool devices) : table_(table), devices_(devices) {}

  void AddNotes() {
    for (size_t column = 0; column < table_.columns.size(); ++column) AddNotesOn(column);
    const auto is = [](pb::Score::Verdict verdict) {
      return [verdict](const BenchCell& cell) { return cell.verdict == verdict; };
    };
    const auto compared = [](const BenchCell& cell) { return cell.usual_ns.has_value(); };
    if (!Rows(compared).empty()) {
      Note("new, with no history to compare with", Rows(is(pb::Score::NEW)));
    } else if (!Rows(is(pb::Score::NEW)).empty()) {
      table_.notes.emplace_back("there is no history yet, so nothing was checked for regressions");
    }
    Note("seemed slower, and did not when measured again", Rows(is(pb::Score::CLEARED)));
    std::vector<std::string> lost;
    lost.reserve(table_.lost.size());
    for (const BenchTable::Lost& one : table_.lost) {
      lost.push_back(Printable(devices_ ? one.problem + " on " + one.device_class : one.problem));
    }
    Note("lost since the bench before", lost);
  }

  void AddFindings() {
    size_t count = 0;
    for (const BenchRow& row : table_.rows) {
      for (size_t column = 0; column < row.cells.size(); ++column) {
        const BenchCell& cell = row.cells[column];
        if (!cell.fails || ++count > kNamed) continue;
        table_.findings.push_back(
            fmt::format("{}{} of {}: {}", cell.failure ? "" : "regression in ",
                        Printable(table_.columns[column].name), Label(row), CellText(cell)));
      }
    }
    if (count > kNamed) {
      table_.findings.push_back(
          fmt::format("{} more regressed or failed", CountText(count - kNamed)));
    }
    const auto timed = [](const BenchCell& cell) { return cell.time_ns.has_value(); };
    if (count == 0 && Rows(timed).empty()) table_.findings.emplace_back("nothing was measured");
  }

 private:
  using Test = std::function<bool(const BenchCell&)>;

  std::string Label(const BenchRow& row) const {
    return devices_ ? RowText(row) : Printable(row.problem);
  }

  // Those in which the column's cell passes the test, or any cell.
  std::vector<std::string> Rows(const Test& test, std::optional<size_t> column = {}) const {
    std::vector<std::string> labels;
    for (const BenchRow& row : table_.rows) {
      if (column ? test(row.cells[*column]) : std::ranges::any_of(row.cells, test))
        labels.push_back(Label(row));
    }
    return labels;
  }

  void Note(const std::string& what, std::vector<std::string> labels) {
    if (!labels.empty()) table_.notes.push_back(what + ", " + Listed(std::move(labels)));
  }

  void AddNotesOn(size_t column) {
    const std::string name = Printable(table_.columns[column].name);
    const std::string source = Printable(table_.columns[column].source);
    const bool baseline = table_.columns[column].role == pb::Contender::BASELINE;
    const std::vector<std::string> lacking = Rows(LacksRow, column);
    if (lacking.size() < table_.rows.size()) {
      if (!source.empty()) table_.notes.push_back(fmt::format("{} is from {}", name, source));
      Note(fmt::format("UNTUNED: {} is unmeasured where {} has no row", name, source), lacking);
    } else if (!lacking.empty() && !noted_untuned_) {
      table_.notes.push_back(
          fmt::format("UNTUNED: {} is unmeasured, since {} has no row for it", name, source));
    }
    Note(fmt::format("{}{} failed and is unmeasured", baseline ? "the baseline " : "", name),
         Rows([](const BenchCell& cell) { return cell.failure && !LacksRow(cell); }, column));
    Note(fmt::format("{}{} is slower, which is now usual", baseline ? "the baseline " : "", name),
         Rows([](const BenchCell& cell) { return cell.verdict == pb::Score::ACCEPTED; }, column));
  }

  BenchTable& table_;
  const bool devices_;
  const bool noted_untuned_ = std::ranges::any_of(
      table_.notes, [](const std::string& note) { return note.starts_with("UNTUNED"); });
};

}  // namespace

StatusOr<BenchTable> BenchTableOf(const pb::Job& job, const pb::JobStatus& status) {
  ASSIGN_OR_RETURN(const pb::Bench bench, ParseBench(job));
  const Lineup lineup(bench);
  const StatusOr<Expression> flops = Expression::Parse(bench.flops());
  const pb::JobRecord& record = status.record();
  BenchTable table{
      .name = record.name(), .job = JobId(record), .unix_ms = record.submitted_unix_ms()};
  for (const pb::Contender& contender : bench.contenders()) {
    table.columns.push_back({contender.name(), contender.role(), contender.source()});
  }
  for (const std::string& note : bench.notes()) table.notes.push_back(Clipped(note, kLongestNote));

  for (const pb::Contest& contest : EveryContest(job, status)) {
    pb::Scorecard card;
    if (!card.ParseFromString(contest.scorecard()))
      return Broken("the bench's results are unreadable");
    for (const std::string& lost : card.lost())
      table.lost.push_back({lost, Name(contest.device_class())});
    const auto omitted = [](const pb::Score& score) {
      return score.failure().stage() == kOmittedStage;
    };
    if (std::ranges::any_of(card.scores(), omitted)) continue;

    const pb::Problem& problem = job.problems(static_cast<int>(contest.problem()));
    BenchRow& row = table.rows.emplace_back(BenchRow{.position = contest.problem(),
                                                     .problem = problem.name(),
                                                     .variables = FromProto(problem.variables()),
                                                     .device_class = contest.device_class()});
    if (flops.ok()) {
      if (const StatusOr<double> count = flops->EvaluateNumber(row.variables); count.ok())
        row.flops = *count;
    }
    for (int index = 0; index < bench.contenders_size(); ++index) {
      const pb::Contender::Role role = bench.contenders(index).role();
      const bool scored = card.settled() && index < card.scores_size();
      BenchCell& cell =
          row.cells.emplace_back(scored ? CellOf(card.scores(index), role) : BenchCell());
      if (role == pb::Contender::BASELINE) continue;
      cell.config = lineup.ConfigOf(index, row.problem, row.device_class).value_or(Bindings());
    }
  }
  Annotator annotator(table, HasSeveralDeviceClasses(status));
  annotator.AddNotes();
  if (record.state() == pb::JobRecord::DONE) annotator.AddFindings();
  return table;
}

std::string VerdictName(pb::Score::Verdict verdict) {
  return absl::AsciiStrToLower(pb::Score::Verdict_Name(verdict));
}

std::string RowText(const BenchRow& row) {
  const std::string device = Name(row.device_class);
  return Printable(device.empty() ? row.problem : row.problem + " on " + device);
}

std::string CellText(const BenchCell& cell) {
  if (cell.failure) return FailureText(*cell.failure);
  if (!cell.time_ns) return "not measured";
  if (!cell.usual_ns) return TimeText(*cell.time_ns) + ", with no history";
  const double change = *cell.change();
  return fmt::format("{}{}, {} {} than the usual {}; its noise allows {}", TimeText(*cell.time_ns),
                     cell.verdict == pb::Score::SLOWER || cell.verdict == pb::Score::CLEARED
                         ? " over " + Counted(cell.measurements, "measurement")
                         : "",
                     PercentText(std::abs(change)), change > 0 ? "slower" : "faster",
                     TimeText(*cell.usual_ns), PercentText(cell.limit));
}

}  // namespace winnow
