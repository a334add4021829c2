#include "backends/triton/gemm/results.h"

#include <algorithm>

#include "backends/triton/gemm/config.h"
#include "proto/convert.h"
#include "reports/candidate.h"
#include "reports/csv.h"
#include "reports/escape.h"
#include "reports/standing.h"
#include "reports/wording.h"

namespace winnow::gemm {
namespace {

constexpr int kMostFailuresShown = 20;  // For each size.

// What the script calls the step at which a config is invalid.
std::string_view StepOf(pb::Outcome outcome) {
  if (outcome == pb::WRONG_RESULT) return "wrong result";
  if (outcome == pb::TIMEOUT) return "timeout";
  return outcome == pb::RUN_ERROR ? "runtime" : "compilation";
}

class Writer {
 public:
  Writer(const JobView& view, Mode mode, bool compare, std::vector<Space> spaces)
      : view_(view),
        mode_(mode),
        compare_(compare || mode == Mode::kCompare),
        several_classes_(HasSeveralDeviceClasses(view.status())),
        spaces_(std::move(spaces)) {
    if (mode != Mode::kBenchmark) return;
    results_.console = "trans     M      N      K    TFLOPS   us\n";
    results_.file = "trans,M,N,K,TFLOPS,us\n";
  }

  Status Add(const pb::Contest& contest) {
    const Size size = SizeOf(view_.job().problems(contest.problem()));
    if (several_classes_) {
      const std::string note = fmt::format("# {}\n", Printable(Name(contest.device_class())));
      results_.console += note;
      if (mode_ == Mode::kTune) results_.file += note;
    }
    if (mode_ == Mode::kTune) results_.console += SizeLine(size, Total(contest.tally()));
    const pb::Ranking::Place* winner = WinnerOf(contest);
    const bool passed =
        mode_ == Mode::kCompare ? CountOf(contest.tally(), pb::OK) > 0 : winner != nullptr;
    if (winner != nullptr) AddTime(size, spaces_[contest.problem()], *winner);
    if (mode_ == Mode::kCompare) {
      Print("SIZE M: {}, N: {}, K: {}, trans: {} ", size.m, size.n, size.k, size.Trans());
    }
    if (compare_) Print("{}\n", passed ? "Correct✅" : "Incorrect❌");
    RETURN_IF_ERROR(AddFailures(contest, passed));

    const std::string where = ContestText(view_.job(), contest);
    if (const uint64_t wrong = CountOf(contest.tally(), pb::WRONG_RESULT); wrong > 0) {
      results_.findings.push_back(fmt::format("{}: {} gave a wrong result{}", where,
                                              Counted(wrong, "config"),
                                              passed ? "; the winner is the best right one" : ""));
    } else if (!passed) {
      results_.findings.push_back(where + ": no config ran");
    }
    return OkStatus();
  }

  Results Take() { return std::move(results_); }

 private:
  template <typename... Args>
  void Print(fmt::format_string<Args...> format, Args&&... args) {
    results_.console += fmt::format(format, std::forward<Args>(args)...);
  }

  void AddTime(const Size& size, const Space& space, const pb::Ranking::Place& winner) {
    const double us = static_cast<double>(winner.summary().median_ps()) / 1e6;
    const std::string time = NumberText(us);
    const std::string tflops = NumberText(2e-6 * size.m * size.n * size.k / us);
    const std::string trans = size.Trans();
    if (mode_ == Mode::kBenchmark) {
      Print("{}    {:5}  {:5}  {:5}    {}  {}\n", trans, size.m, size.n, size.k, tflops, time);
      Csv csv(results_.file, "\n");
      csv.Text(trans).Count(size.m).Count(size.n).Count(size.k).Spelled(tflops).Spelled(time);
      csv.EndRow();
      return;
    }
    const Bindings config = space.ConfigAt(winner.index());
    Print("TFLOPS: {}; time(us): {}\nbest_config: {}\n", tflops, time, ConfigName(config));
    results_.file += fmt::format(
        "- {{'M': {}, 'N': {}, 'K': {}, 'rowMajorA': '{}', 'rowMajorB': '{}', {}}} # TFLOPS: {} "
        "time(us): {}\n",
        size.m, size.n, size.k, trans[0], trans[1], ConfigEntries(config), tflops, time);
  }

  // A config that does not fit the chip is only worth a word if nothing else ran.
  Status AddFailures(const pb::Contest& contest, bool passed) {
    const pb::Tally& tally = contest.tally();
    const uint64_t failures =
        Total(tally) - CountOf(tally, pb::OK) - (passed ? CountOf(tally, pb::INAPPLICABLE) : 0);
    if (failures == 0) return OkStatus();
    int shown = 0;
    RETURN_IF_ERROR(view_.ForEachResult(contest, [&](Index index, const pb::Result& result) {
      const pb::Attempt* deciding = Deciding(result);
      if (deciding == nullptr || !deciding->has_failure()) return OkStatus();
      const pb::Outcome outcome = OutcomeOf(*deciding);
      if ((passed && !IsFailing(outcome)) || shown == kMostFailuresShown) return OkStatus();
      ++shown;
      Print("invalid config({}): {}: {}\n", StepOf(outcome),
            ConfigName(spaces_[contest.problem()].ConfigAt(index)),
            Printable(deciding->failure().message()));
      return OkStatus();
    }));
    if (failures > kMostFailuresShown) {
      Print("and {} more; `winnow results {}` lists all\n", failures - kMostFailuresShown,
            view_.status().record().id());
    }
    return OkStatus();
  }

  const JobView& view_;
  const Mode mode_;
  const bool compare_;
  const bool several_classes_;
  const std::vector<Space> spaces_;
  Results results_;
};

}  // namespace

StatusOr<Results> ResultsOf(const JobView& view, Mode mode, std::span<const size_t> positions,
                            bool compare) {
  ASSIGN_OR_RETURN(std::vector<Space> spaces, SpacesOf(view.job()));
  const EveryContest contests(view.job(), view.status());
  const bool done = view.status().record().state() == pb::JobRecord::DONE;
  Writer writer(view, mode, compare, std::move(spaces));
  for (const size_t position : positions) {
    for (const pb::Contest& contest :
         std::ranges::equal_range(contests, position, {}, &pb::Contest::problem)) {
      if (done || contest.phase() == pb::Contest::DONE) RETURN_IF_ERROR(writer.Add(contest));
    }
  }
  return writer.Take();
}

std::string SizeLine(const Size& size, uint64_t configs) {
  return fmt::format("SIZE: {} {} {} {} nConfigs: {}\n", size.m, size.n, size.k, size.Trans(),
                     configs);
}

std::string NumberText(double number) {
  if (number < 1e-4) return fmt::format("{:.3e}", number);
  return fmt::format("{:.{}f}", number, number > 1000 ? 1 : 2);
}

}  // namespace winnow::gemm
