// Jenkins and GitLab load a report whole, so its size is bounded however many cases there are. That
// also lets it be built in memory, with the counts that must come first.
#include <fmt/core.h>

#include "proto/convert.h"
#include "proto/listing.h"
#include "reports/bench_formats.h"
#include "reports/candidate.h"
#include "reports/config_text.h"
#include "reports/escape.h"
#include "reports/formats.h"
#include "reports/standing.h"
#include "reports/verdict.h"
#include "reports/wording.h"

namespace winnow {
namespace {

constexpr uint64_t kMaxListedCases =
    5000;  // In a larger sweep, those that did not fail are counted.
constexpr uint64_t kMaxListedFailures = 1000;
constexpr size_t kMaxOutputBytes = 4000;
constexpr size_t kMaxReportBytes = 8 << 20;  // GitLab takes 30 MB.

// `text` is printable, but for newlines and tabs.
std::string Xml(std::string_view text) {
  std::string xml;
  for (const char c : text) {
    const std::string_view entity = c == '&'   ? "&amp;"
                                    : c == '<' ? "&lt;"
                                    : c == '>' ? "&gt;"
                                    : c == '"' ? "&quot;"
                                               : "";
    xml += entity.empty() ? std::string_view(&c, 1) : entity;
  }
  return xml;
}

// GitLab keeps only one of the tests that have the same group and name.
struct Test {
  enum Kind { kPassed, kSkipped, kFailed, kError };

  std::string group;
  std::string name;
  Kind kind = kPassed;
  std::string message;
  std::string detail;
  double seconds = 0;
};

class Suite {
 public:
  explicit Suite(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  bool full() const { return body_.size() > kMaxReportBytes; }

  void Add(const Test& test) {
    constexpr std::string_view kElements[] = {"system-out", "skipped", "failure", "error"};
    ++counts_[test.kind];
    body_ += fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")", Xml(test.group),
                         Xml(test.name), test.seconds);
    if (test.message.empty()) {
      body_ += "/>\n";
      return;
    }
    // GitLab shows the element's text and not its message.
    body_ += fmt::format(
        ">\n      <{0}{1}>{2}\n{3}</{0}>\n    </testcase>\n", kElements[test.kind],
        test.kind == Test::kPassed ? "" : fmt::format(R"( message="{}")", Xml(test.message)),
        Xml(test.message), Xml(test.detail));
  }

  Status Write(double seconds, const Sink& sink) const {
    const std::string totals =
        fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}" time="{:.3f}")", Xml(name_),
                    counts_[0] + counts_[1] + counts_[2] + counts_[3], counts_[Test::kFailed],
                    counts_[Test::kError], seconds);
    RETURN_IF_ERROR(
        sink(fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  "
                         "<testsuite {0} skipped=\"{1}\">\n",
                         totals, counts_[Test::kSkipped])));
    RETURN_IF_ERROR(sink(body_));
    return sink("  </testsuite>\n</testsuites>\n");
  }

 private:
  std::string name_;
  std::string body_;
  uint64_t counts_[4] = {};
};

Test TestOf(const Candidate& candidate, Test::Kind kind, bool devices) {
  Test test{
      devices ? ContestText(candidate.job, candidate.contest) : Printable(candidate.problem()),
      ConfigText(candidate.config()), kind};
  if (test.name.empty()) test.name = "case";
  test.seconds = candidate.deciding.host_us() / 1e6;
  if (kind == Test::kPassed) return test;
  test.message = FailureText(candidate.failure(), IsFlaky(candidate.result));
  if (candidate.outcome() == pb::INAPPLICABLE) return test;
  test.detail = "reproduce: " + candidate.Reproduce() + "\n" +
                PrintableLines(LastBytes(candidate.failure().output(), kMaxOutputBytes), "| ");
  return test;
}

Status AddCases(const JobView& view, Suite& suite) {
  const pb::Tally& tally = view.status().tally();
  const bool list_all = Total(tally) <= kMaxListedCases;
  const bool devices = HasSeveralDeviceClasses(view.status());
  const bool timeouts_fail = HasTooManyTimeouts(view.job(), tally);
  const auto kind_of = [&](pb::Outcome outcome) {
    if (outcome == pb::OK) return Test::kPassed;
    return outcome == pb::INAPPLICABLE || (outcome == pb::TIMEOUT && !timeouts_fail)
               ? Test::kSkipped
               : Test::kFailed;
  };
  uint64_t listed[pb::Outcome_ARRAYSIZE] = {};
  const uint64_t most = list_all ? kMaxListedCases : kMaxListedFailures;
  uint64_t wanted = 0;
  for (int i = list_all ? pb::OK : pb::COMPILE_ERROR; i < pb::Outcome_ARRAYSIZE; ++i) {
    wanted += std::min(most, CountOf(tally, static_cast<pb::Outcome>(i)));
  }
  const Status read = ForEachCandidate(view, list_all ? Among::kAll : Among::kFailing,
                                       [&](const Candidate& candidate) {
                                         const pb::Outcome outcome = candidate.outcome();
                                         if (suite.full() || wanted == 0)
                                           return absl::OutOfRangeError("no more are listed");
                                         if (listed[outcome] == most) return OkStatus();
                                         ++listed[outcome];
                                         --wanted;
                                         suite.Add(TestOf(candidate, kind_of(outcome), devices));
                                         return OkStatus();
                                       });
  if (!absl::IsOutOfRange(read)) RETURN_IF_ERROR(read);
  for (int i = 0; i < pb::Outcome_ARRAYSIZE; ++i) {
    const auto outcome = static_cast<pb::Outcome>(i);
    if (CountOf(tally, outcome) <= listed[i]) continue;
    suite.Add({suite.name(), fmt::format("other {} cases", Name(outcome)), kind_of(outcome),
               Counted(CountOf(tally, outcome) - listed[i], Name(outcome) + " case") +
                   " not listed here; `winnow results` has every one"});
  }
  if (PassedNothing(view.job(), tally))
    suite.Add({suite.name(), "some case passes", Test::kFailed, "no case passed"});
  return OkStatus();
}

Status AddContenders(const JobView& view, Suite& suite) {
  ASSIGN_OR_RETURN(const BenchTable table, BenchTableOf(view.job(), view.status()));
  for (const BenchRow& row : table.rows) {
    for (size_t column = 0; column < row.cells.size(); ++column) {
      const BenchCell& cell = row.cells[column];
      const Test::Kind kind = cell.fails     ? Test::kFailed
                              : cell.time_ns ? Test::kPassed
                                             : Test::kSkipped;
      if (suite.full()) continue;
      suite.Add({RowText(row), Printable(table.columns[column].name), kind, CellText(cell)});
    }
  }
  if (suite.full()) {
    suite.Add({suite.name(), "other problems",
               table.findings.empty() ? Test::kPassed : Test::kFailed,
               "not all are listed here; `winnow status` has every one"});
  }
  return OkStatus();
}

Status AddProblems(const JobView& view, Suite& suite) {
  if (view.job().kind() == pb::Job::BENCH) return AddContenders(view, suite);
  ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(view.job()));
  uint64_t unlisted = 0;
  uint64_t unlisted_losses = 0;
  for (const pb::Contest& contest : EveryContest(view.job(), view.status())) {
    const pb::Ranking::Place* winner = WinnerOf(contest);
    if (suite.full()) {
      ++unlisted;
      unlisted_losses += winner == nullptr ? 1 : 0;
      continue;
    }
    Test test{suite.name(), ContestText(view.job(), contest), Test::kFailed, "no winner"};
    if (winner != nullptr) {
      test.kind = Test::kPassed;
      test.message =
          fmt::format("{} won at {}",
                      ConfigText(NamedConfig(spaces[contest.problem()], contest, winner->index())),
                      TimeText(ToNanoseconds(winner->summary().median_ps())));
    }
    test.seconds = contest.tally().device_ns() / 1e9;
    suite.Add(test);
  }
  if (unlisted > 0) {
    suite.Add({suite.name(), "other problems", unlisted_losses > 0 ? Test::kFailed : Test::kPassed,
               fmt::format("{} not listed here, {} without a winner", Counted(unlisted, "problem"),
                           CountText(unlisted_losses))});
  }
  return OkStatus();
}

}  // namespace

Status WriteJunit(const JobView& view, const Sink& sink) {
  const pb::Job& job = view.job();
  const pb::JobRecord& record = view.status().record();
  Suite suite(JobLabel(job, record));
  RETURN_IF_ERROR(job.kind() == pb::Job::SWEEP ? AddCases(view, suite) : AddProblems(view, suite));
  if (record.state() != pb::JobRecord::DONE) {
    suite.Add({suite.name(), "the job finishes", Test::kError, StateText(job, record),
               PrintableLines(LastBytes(record.error(), kMaxOutputBytes), "")});
  }
  return suite.Write(record.wall_ns() / 1e9, sink);
}

}  // namespace winnow
