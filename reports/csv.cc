#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "proto/convert.h"
#include "proto/measurement.h"
#include "reports/candidate.h"
#include "reports/escape.h"
#include "reports/formats.h"
#include "reports/output.h"
#include "reports/standing.h"

namespace winnow {
namespace {

// Whether a spreadsheet would take the text for a formula, a number, a date or a truth value, or
// the text starts with the apostrophe that marks such cells.
bool NeedsMark(const std::string& text) {
  static const RE2 lookalike(R"((?i) *([-+=@'].*|[.$(]*\d[-+\d.,/:%e) ]*|true|false))");
  // Most text starts with a letter, and this is called for each cell.
  const bool word = absl::ascii_isalpha(text[0]) && text.size() != 4 && text.size() != 5;
  return !word && RE2::FullMatch(text, lookalike);
}

// One row after another, as RFC 4180 has them.
class Csv {
 public:
  explicit Csv(std::string& out) : out_(out) {}

  Csv& Text(std::string_view raw) {
    std::string text = Printable(raw);
    if (NeedsMark(text)) text.insert(0, 1, '\'');
    // Spreadsheets also split at semicolons, and then take what follows for a cell.
    if (text.find_first_of(",;\"") == std::string::npos) return Cell(text);
    Cell("\"");
    for (const char c : text) out_.append(c == '"' ? 2 : 1, c);
    out_ += '"';
    return *this;
  }

  Csv& Flag(bool flag) { return Cell(flag ? "true" : "false"); }
  Csv& Count(uint64_t count) { return Cell(std::to_string(count)); }
  Csv& Real(double real) { return Cell(std::isfinite(real) ? ToString(real) : ""); }

  Csv& Values(const Bindings& bindings) {
    for (const auto& [name, value] : bindings) {
      const auto* real = std::get_if<double>(&value);
      if (std::holds_alternative<std::string>(value) ||
          (real != nullptr && !std::isfinite(*real))) {
        Text(ToString(value));
      } else {
        Cell(ToString(value));
      }
    }
    return *this;
  }

  // The cells that every row starts with.
  Csv& Contest(const pb::Job& job, const pb::Contest& contest) {
    const pb::Problem& problem = job.problems(contest.problem());
    if (&contest != contest_) {
      contest_ = &contest;
      contest_cells_.clear();
      Csv cells(contest_cells_);
      cells.Text(problem.name())
          .Text(Name(contest.device_class()))
          .Values(FromProto(problem.variables()));
    }
    return Cell(contest_cells_);
  }

  // Contest's headings, the parameters' and then `last`.
  void Headings(const pb::Job& job, const std::vector<std::string_view>& last) {
    const auto add = [&](std::string_view prefix, const std::string& name) {
      const bool taken =
          name == "problem" || name == "device_class" || std::ranges::count(last, name) > 0;
      Text(taken ? fmt::format("{}.{}", prefix, name) : name);
    };
    Text("problem").Text("device_class");
    for (const std::string& name : VariableNames(job)) add("problem", name);
    for (const pb::Parameter& parameter : job.space().parameters()) add("config", parameter.name());
    for (const std::string_view heading : last) Text(heading);
    columns_ = cells_ - VariableNames(job).size() - 1;
    EndRow();
  }

  // Fills the row with empty cells.
  void EndRow() {
    while (cells_ < columns_) Cell("");
    out_ += "\r\n";
    cells_ = 0;
  }

 private:
  Csv& Cell(std::string_view text) {
    if (cells_++ > 0) out_ += ',';
    out_ += text;
    return *this;
  }

  std::string& out_;
  int cells_ = 0;    // In this row, where those of the contest count as one.
  int columns_ = 0;  // Counted the same way.
  const pb::Contest* contest_ = nullptr;
  std::string contest_cells_;
};

void AddTimes(const pb::Summary& stored, Csv& csv) {
  const Summary summary = FromProto(stored);
  csv.Real(summary.median).Count(summary.count).Real(Spread(summary));
}

}  // namespace

Status WriteWinnersCsv(const JobView& view, const Sink& sink) {
  const pb::Job& job = view.job();
  if (job.kind() == pb::Job::SWEEP) return WriteResultsCsv(view, sink);
  ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(job));
  Output output(sink);
  Csv csv(output.text());
  csv.Headings(job, {"time_ns", "samples", "spread", "verified", "tie", "partial", "margin",
                     "margin_low", "margin_high"});
  for (const pb::Contest& contest : view.status().contests()) {
    csv.Contest(job, contest);
    const pb::Ranking& ranking = contest.ranking();
    if (const pb::Ranking::Place* winner = WinnerOf(contest)) {
      AddTimes(winner->summary(), csv.Values(spaces[contest.problem()].ConfigAt(winner->index())));
      csv.Flag(winner->verified()).Flag(IsTie(ranking)).Flag(contest.partial());
    }
    if (ranking.places_size() > 1) {
      csv.Real(ranking.margin()).Real(ranking.margin_low()).Real(ranking.margin_high());
    }
    csv.EndRow();
    RETURN_IF_ERROR(output.Spill());
  }
  return output.Flush();
}

Status WriteResultsCsv(const JobView& view, const Sink& sink) {
  const pb::Job& job = view.job();
  const bool sweep = job.kind() == pb::Job::SWEEP;
  Output output(sink);
  Csv csv(output.text());
  if (sweep) {
    csv.Headings(job, {"outcome", "message", "flaky", "seconds"});
  } else {
    csv.Headings(job, {"outcome", "message", "time_ns", "samples", "spread", "verified",
                       "stopped_early", "winner"});
  }
  RETURN_IF_ERROR(ForEachCandidate(view, Among::kAll, [&](const Candidate& candidate) {
    const pb::Attempt& attempt = candidate.deciding;
    csv.Contest(job, candidate.contest).Values(candidate.config());
    csv.Text(Name(candidate.outcome())).Text(candidate.failure().message());
    if (sweep) {
      csv.Flag(IsFlaky(candidate.result)).Real(attempt.host_us() / 1e6);
    } else if (candidate.timed()) {
      AddTimes(attempt.summary(), csv);
      csv.Flag(attempt.verified()).Flag(attempt.stopped_early()).Flag(candidate.won());
    }
    csv.EndRow();
    return output.Spill();
  }));
  return output.Flush();
}

}  // namespace winnow
