#include "reports/why.h"
#include "reports/bench_formats.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/expression.h"
#include "core/shard.h"
#include "proto/convert.h"
#include "proto/measurement.h"
#include "reports/candidate.h"
#include "reports/config_text.h"
#include "reports/contest_space.h"
#include "reports/escape.h"
#include "reports/evidence.h"
#include "reports/standing.h"
#include "reports/verdict.h"
#include "reports/wording.h"

namespace winnow {
namespace {

constexpr size_t kOutputShown = 2000;

// Gathers the answer. A line that starts with spaces belongs to the one above that does not.
class Explainer {
 public:
  Explainer(const JobView& view, std::vector<Space> spaces)
      : view_(view), job_(view.job()), status_(view.status()), spaces_(std::move(spaces)) {}

  StatusOr<std::vector<std::string>> Explain(std::string_view problem, std::string_view config) {
    EveryContest contests(job_, status_);
    if (!problem.empty()) {
      ASSIGN_OR_RETURN(const size_t only, FindProblem(job_, problem));
      std::erase_if(contests,
                    [&](const pb::Contest& contest) { return contest.problem() != only; });
    }
    if (config.empty()) {
      ExplainJob();
      if (job_.kind() == pb::Job::BENCH) {
        ASSIGN_OR_RETURN(const BenchTable table, BenchTableOf(job_, status_));
        std::ranges::copy(BenchReasons(table, problem), std::back_inserter(lines_));
        return std::move(lines_);
      }
      for (const pb::Contest& contest : contests) ExplainContest(contest);
    } else if (job_.space().listed()) {
      for (const pb::Contest& contest : contests) RETURN_IF_ERROR(ExplainListed(contest, config));
    } else {
      // Problems differ in their variables, never in how their configs are numbered.
      ASSIGN_OR_RETURN(const Index index, FindConfig(job_, 0, config));
      for (const pb::Contest& contest : contests) {
        RETURN_IF_ERROR(ExplainConfig(contest, spaces_[contest.problem()], index));
      }
    }
    return std::move(lines_);
  }

 private:
  template <typename... Args>
  void Say(fmt::format_string<Args...> format, Args&&... args) {
    lines_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  void Quote(std::string_view output) {
    const std::string text = PrintableLines(output, "    | ");
    for (size_t at = 0, end = 0; (end = text.find('\n', at)) != std::string::npos; at = end + 1) {
      lines_.push_back(text.substr(at, end - at));
    }
  }

  std::string ConfigOf(const pb::Contest& contest, Index index) const {
    return ConfigText(NamedConfig(spaces_[contest.problem()], contest, index));
  }

  static std::string Timing(const pb::Summary& stored) {
    const Summary summary = FromProto(stored);
    std::string text = TimeText(summary.median) + " over " + Counted(summary.count, "sample");
    return summary.count < 2 ? text : text + ", spread " + PercentText(Spread(summary));
  }

  void ExplainJob() {
    const pb::JobRecord& record = status_.record();
    Say("{}", StateText(job_, record));
    Say("  {}", CountsText(job_, status_));
    if (!BottleneckName(status_).empty()) Say("  Its bottleneck is {}", BottleneckName(status_));
    if (!status_.waiting_for().empty())
      Say("  It is waiting for {}", Printable(status_.waiting_for()));
    for (const std::string& refusal : status_.refusals()) {
      Say("  Not taken by {}", Printable(refusal));
    }
    for (const std::string& card : record.lost_cards()) Quote(card);
    if (record.state() == pb::JobRecord::INTERRUPTED) {
      Say("  The same command resumes it, and redoes only what was in flight.");
    } else if (record.state() == pb::JobRecord::FAILED) {
      Say("  The fault is {}:", record.bad_input() ? "in the job" : "the machine's or a tool's");
      Quote(record.error());
    } else if (record.state() == pb::JobRecord::DONE) {
      const std::vector<std::string> findings = Findings(job_, status_);
      if (findings.empty()) Say("  It succeeded.");
      for (const std::string& finding : findings) Say("  It found: {}", finding);
    }
  }

  void ExplainContest(const pb::Contest& contest) {
    pb::JobStatus part;
    *part.mutable_tally() = contest.tally();
    Say("{}", ContestText(job_, contest));
    Say("  {}", contest.has_device_class() ? CountsText(job_, part) : "It has reached no device.");
    if (job_.kind() != pb::Job::TUNE) return;
    for (const std::string& line : StaleLines(contest)) Say("  {}", line);
    if (const pb::Ranking::Place* winner = WinnerOf(contest)) {
      Say("  The winner is {}", ConfigOf(contest, winner->index()));
      ExplainWin(contest);
    } else if (contest.phase() == pb::Contest::DONE) {
      Say("  It has no winner, because {}.", Total(contest.tally()) == 0 ? "no config was tried"
                                             : CountOf(contest.tally(), pb::OK) == 0
                                                 ? "no config both ran and was right"
                                                 : "no final was finished");
      Quote(WhyEmpty(contest));
    } else if (contest.has_leader()) {
      Say("  Its {} not over. The best so far is {}, at {}.",
          contest.phase() == pb::Contest::FINAL ? "final is" : "heats are",
          ConfigOf(contest, contest.leader()), TimeText(ToNanoseconds(contest.leader_ps())));
    }
    for (const Index index : contest.disqualified()) {
      Say("  Disqualified, though fast enough to lead: {}", ConfigOf(contest, index));
    }
  }

  void ExplainWin(const pb::Contest& contest) {
    const pb::Ranking& ranking = contest.ranking();
    Say("  It won the final with {}.", Timing(ranking.places(0).summary()));
    Say("  {}", ranking.places(0).verified()
                    ? "Its output matched the reference."
                    : "It is unverified, because the job has no reference.");
    if (ranking.places_size() > 1) {
      Say("  The runner-up, {}, is at {}.", ConfigOf(contest, ranking.places(1).index()),
          MarginText(ranking));
    }
    if (contest.has_incumbent()) Say("  {}", IncumbentText(contest));
    if (IsTie(ranking) && !KeptIncumbent(contest))
      Say("  The final was a tie, which goes to the config that is first in the space.");
    if (contest.partial()) Say("  The win is partial: a budget left configs untried.");
  }

  Status ExplainListed(const pb::Contest& contest, std::string_view config) {
    ASSIGN_OR_RETURN(const Space space, SpaceOf(view_, spaces_[contest.problem()], contest));
    if (const std::optional<Index> index = space.IndexOf(ListedConfig(job_, config))) {
      return ExplainConfig(contest, space, *index);
    }
    Say("{}: it is not among the configs listed", ContestText(job_, contest));
    return OkStatus();
  }

  Status ExplainConfig(const pb::Contest& contest, const Space& space, Index index) {
    Say("{}: {}", ContestText(job_, contest), ConfigText(space.ConfigAt(index)));
    pb::Result result;
    if (contest.has_device_class()) {
      ASSIGN_OR_RETURN(result, view_.ResultOf(contest, index));
    }
    if (const pb::Attempt* deciding = Deciding(result)) {
      const Candidate candidate{job_, contest, space, index, result, *deciding};
      if (candidate.outcome() == pb::OK) {
        ExplainSuccess(candidate);
      } else {
        ExplainFailure(candidate);
      }
      if (const uint64_t job = candidate.reused_from()) {
        Say("  Its heat was reused from job {}, since nothing that affects it has changed.", job);
      }
    } else {
      RETURN_IF_ERROR(ExplainAbsence(contest, index));
    }
    for (int at = 0; at < result.attempts_size(); ++at) {
      Say("  Attempt {}: {}", at + 1, AttemptText(contest, result.attempts(at)));
      const uint32_t stale = result.attempts(at).stale();
      if (stale != 0) Say("    An earlier job's result was stale: {}.", StaleText(stale));
    }
    return OkStatus();
  }

  Status ExplainAbsence(const pb::Contest& contest, Index index) {
    const pb::Problem& problem = job_.problems(contest.problem());
    Bindings bindings = spaces_[contest.problem()].ConfigAt(index);
    std::ranges::move(FromProto(problem.variables()), std::back_inserter(bindings));
    const size_t said = lines_.size();
    for (const std::string& text : job_.space().constraints()) {
      ASSIGN_OR_RETURN(const Expression constraint, Expression::Parse(text));
      if (!constraint.EvaluateTruth(bindings).value_or(true)) {
        Say("  It is excluded by the constraint: {}", Printable(text));
      }
    }
    if (lines_.size() > said) return OkStatus();

    const pb::Options& options = job_.options();
    const pb::JobRecord::State state = status_.record().state();
    if (!problem.only().empty() && !std::ranges::binary_search(problem.only(), index)) {
      Say("  It is not among the {} chosen for this job.",
          Counted(problem.only_size(), CandidateNoun(job_)));
    } else if (!InShard(index, options.shard(), options.shards())) {
      uint32_t shard = 1;
      while (!InShard(index, shard, options.shards())) ++shard;
      Say("  It belongs to shard {}/{}, and this job is shard {}.", shard, options.shards(),
          options.shard());
    } else if (contest.partial() && options.fail_fast()) {
      Say("  It was not run: --fail-fast ended the job first.");
    } else if (contest.partial()) {
      Say("  It was not run: the budget ran out first.");
    } else if (state == pb::JobRecord::RUNNING) {
      Say("  It has no outcome yet.");
    } else if (state != pb::JobRecord::DONE) {
      Say("  It was not run: the job {} first.",
          state == pb::JobRecord::FAILED ? "failed" : "was " + Name(state));
    } else {
      Say("  It was not run on this device class.");
    }
    return OkStatus();
  }

  void ExplainFailure(const Candidate& candidate) {
    const pb::Failure& failure = candidate.failure();
    Say("  Its outcome is {}", FailureText(failure));
    Quote(LastBytes(failure.output(), kOutputShown));
    if (IsFlaky(candidate.result)) Say("  It is flaky: it did not fail when run again alone.");
    if (std::ranges::count(candidate.contest.disqualified(), candidate.index) > 0) {
      Say("  It was fast enough to lead, and is disqualified.");
    }
    if (HasArtifacts(candidate.result))
      Say("  `winnow artifacts` extracts the files that it left.");
    if (const std::string command = candidate.Reproduce(); !command.empty())
      Say("  Reproduce: {}", command);
  }

  void ExplainSuccess(const Candidate& candidate) {
    const pb::Attempt& attempt = candidate.deciding;
    const auto& places = candidate.contest.ranking().places();
    const auto place = std::ranges::find(places, candidate.index, &pb::Ranking::Place::index);
    // "2.31 times", against a time in picoseconds.
    const auto times = [](const pb::Summary& summary, uint64_t other) {
      return fmt::format("{:.3f} times",
                         static_cast<double>(summary.median_ps()) / std::max<uint64_t>(other, 1));
    };
    if (candidate.won()) {
      ExplainWin(candidate.contest);
    } else if (place != places.end()) {
      Say("  It was a finalist, and came {} of {} with {}: {} the winner's time.",
          place - places.begin() + 1, places.size(), Timing(place->summary()),
          times(place->summary(), places[0].summary().median_ps()));
      if (place->tied()) {
        Say("  It tied with the winner, which is {}.",
            KeptIncumbent(candidate.contest) ? "the incumbent" : "earlier in the space");
      }
    } else if (attempt.purpose() == pb::Attempt::RERUN) {
      Say("  It passed when run again alone, so its first failure is put down to overload.");
    } else if (!candidate.timed()) {
      Say("  It passed.");
    } else if (attempt.stopped_early() && job_.space().listed()) {
      Say("  It took {} under the short budget, and did not need the full one.",
          Timing(attempt.summary()));
    } else if (attempt.stopped_early()) {
      Say("  It was stopped early at {}: {} the {} of the fastest config on its card by then.",
          Timing(attempt.summary()), times(attempt.summary(), attempt.reference_ps()),
          TimeText(ToNanoseconds(attempt.reference_ps())));
    } else if (places.empty()) {
      Say("  It took {}. No final has been held.", Timing(attempt.summary()));
    } else {
      Say("  It took {}, {} the winner's time, and did not reach the final.",
          Timing(attempt.summary()), times(attempt.summary(), places[0].summary().median_ps()));
    }
  }

  static std::string AttemptText(const pb::Contest& contest, const pb::Attempt& attempt) {
    std::string text = attempt.purpose() == pb::Attempt::HEAT    ? "heat"
                       : attempt.purpose() == pb::Attempt::FINAL ? "final"
                       : attempt.purpose() == pb::Attempt::RERUN ? "rerun alone"
                                                                 : "run";
    if (attempt.reused_from() != 0) {
      text += fmt::format(" of job {}", attempt.reused_from());
    } else if (std::cmp_less(attempt.card(), contest.cards_size())) {
      text += " on " + Printable(contest.cards(attempt.card()));
    }
    text += ", " + (attempt.has_failure()           ? FailureText(attempt.failure())
                    : attempt.summary().count() > 0 ? Timing(attempt.summary())
                                                    : "ok");
    if (attempt.stopped_early()) text += ", stopped early";
    if (attempt.bias_permille() != 0) {
      text += fmt::format(", less a known bias of {:+.1f}%", attempt.bias_permille() / 10.0);
    }
    if (attempt.verified()) text += ", verified";
    if (!attempt.retracted().empty()) text += "; retracted: " + Printable(attempt.retracted());
    return text;
  }

  const JobView& view_;
  const pb::Job& job_;
  const pb::JobStatus& status_;
  const std::vector<Space> spaces_;
  std::vector<std::string> lines_;
};

StatusOr<std::vector<std::string>> Why(const JobView& view, std::string_view problem,
                                       std::string_view config) {
  ASSIGN_OR_RETURN(std::vector<Space> spaces, SpacesOf(view.job()));
  return Explainer(view, std::move(spaces)).Explain(problem, config);
}

}  // namespace

Status WriteWhy(const JobView& view, std::string_view problem, std::string_view config,
                const Sink& sink) {
  ASSIGN_OR_RETURN(const std::vector<std::string> lines, Why(view, problem, config));
  return sink(fmt::format("{}\n", fmt::join(lines, "\n")));
}

Status WriteWhyJson(const JobView& view, std::string_view problem, std::string_view config,
                    const Sink& sink) {
  ASSIGN_OR_RETURN(const std::vector<std::string> lines, Why(view, problem, config));
  std::string text;
  Json(text)
      .Object()
      .Key("job")
      .Text(JobId(view.status().record()))
      .Key("why")
      .Texts(lines)
      .EndObject();
  return sink(text + "\n");
}

}  // namespace winnow
