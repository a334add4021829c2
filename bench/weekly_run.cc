// Simulates a weekly tuning run with the compile and kernel times of recorded searches, and holds
// its length against the least that the cores or the devices allow. docs/scale.md has the method.
#include <simdjson.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <random>

#include "core/final.h"
#include "core/heats.h"
#include "core/shortlist.h"
#include "proto/measurement.h"
#include "proto/outcome.h"
#include "test/model/cluster.h"
#include "test/model/scratch.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;

constexpr int kCardsPerWorker = 8;
constexpr double kTarget = 1.1;

struct Recorded {
  Duration compile{0};
  std::vector<double> samples_ns;  // None if it failed.

  // Past the recording's end, its settled half repeats.
  Duration Play(size_t& played, int count, std::vector<double>& into) const {
    double ns = 0;
    for (const size_t half = samples_ns.size() / 2; count > 0; --count, ++played) {
      ns += into.emplace_back(samples_ns[played < half ? played : half + played % half]);
    }
    return Duration(std::llround(ns));
  }
};
// A problem of any size: a recording that is too short repeats, and one too long is thinned evenly.
using Problem = std::vector<Recorded>;

Problem ReadT4(const char* path, size_t configs) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path, "rb"), gzclose);
  std::string text;
  std::string piece(1 << 20, '\0');
  for (int size = 0; (size = gzread(file.get(), piece.data(), piece.size())) > 0;) {
    text.append(piece, 0, size);
  }
  simdjson::dom::parser parser;
  std::vector<Recorded> all;
  for (const simdjson::dom::element result : parser.parse(text)["results"]) {
    Recorded& recorded = all.emplace_back();
    recorded.compile = Duration(std::llround(1e6 * double(result["times"]["compilation"])));
    if (std::string_view(result["invalidity"]) != "correct") continue;
    for (const double ms : result["times"]["runtimes"]) recorded.samples_ns.push_back(1e6 * ms);
  }
  Problem problem;
  for (size_t config = 0; config < configs; ++config) {
    problem.push_back(all.at(config * all.size() / configs));
  }
  return problem;
}

class RecordedTrial : public Trial {
 public:
  RecordedTrial(const Recorded& recorded, Meter& meter) : recorded_(recorded), meter_(meter) {}

  Need need() const override { return compiled_ ? Need::kNothing : Need::kHost; }
  std::optional<uint64_t> Key() const override { return std::nullopt; }
  StatusOr<Step> Verify(std::stop_token /*stop*/) override { return Step{}; }

  StatusOr<Step> RunStage(std::stop_token /*stop*/) override {
    compiled_ = true;
    Step step{.host = recorded_.compile};
    if (recorded_.samples_ns.empty()) step.failure.emplace().set_outcome(pb::COMPILE_ERROR);
    meter_.spent += step.host;
    return step;
  }

  StatusOr<Step> Time(int count, std::stop_token /*stop*/) override {
    Step step;
    step.device = recorded_.Play(played_, count, step.samples_ns);
    meter_.spent += step.device;
    return step;
  }

 private:
  const Recorded& recorded_;
  Meter& meter_;
  bool compiled_ = false;
  size_t played_ = 0;
};

// The job's problems take the recordings in turn.
class RecordedWorkload : public Workload {
 public:
  RecordedWorkload(const std::vector<Problem>& problems, const std::string& worker, Meter& meter)
      : problems_(problems), meter_(meter) {
    for (int card = 0; card < kCardsPerWorker; ++card) {
      cards_.push_back({fmt::format("{}-{}", worker, card), Placement::Kind::kVirtual});
      cards_.back().device_class.set_arch("recorded");
    }
  }

  const std::vector<Placement>& placements() const override { return cards_; }

  std::unique_ptr<Trial> Start(size_t problem, size_t /*placement*/, Bindings config) override {
    const Problem& configs = problems_[problem % problems_.size()];
    return std::make_unique<RecordedTrial>(configs[get<int64_t>(config[0].value)], meter_);
  }

 private:
  const std::vector<Problem>& problems_;
  Meter& meter_;
  std::vector<Placement> cards_;
};

// One card that has a problem to itself, and never waits.
class LoneCard : public Card {
 public:
  explicit LoneCard(const Problem& problem) : problem_(problem), played_(problem.size()) {}

  bool Time(Index config, int count, std::vector<double>& samples_ns) override {
    if (problem_[config].samples_ns.empty()) return false;
    spent_ += problem_[config].Play(played_[config], count, samples_ns);
    return true;
  }
  Duration spent() const override { return spent_; }
  Verdict Verify(Index /*config*/) override { return Verdict::kUnchecked; }

  // The device time of the heats, in a random order, and of the final.
  Duration Tune(uint64_t seed) {
    std::vector<Index> order(problem_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::mt19937_64(seed));
    Heats heats(*this, /*early_stop=*/true);
    Shortlist shortlist;
    for (const Index config : order) {
      for (const Heat& heat : heats.Run(config, /*thorough=*/false).heats) {
        shortlist.Add(ToEntry(heat.index, ToAttempt(heat, /*full=*/false)));
      }
    }
    RunFinal(*this, shortlist.finalists());
    return spent_;
  }

 private:
  const Problem& problem_;
  std::vector<size_t> played_;
  Duration spent_{0};
};

struct Size {
  size_t problems = 0;
  size_t configs = 0;
  size_t devices = 0;
  size_t cores = 0;
};

pb::Submission WeeklyJob(const Size& size) {
  pb::Submission submission;
  pb::Job& job = *submission.mutable_job();
  job.set_backend("recorded");
  pb::Parameter& parameter = *job.mutable_space()->add_parameters();
  parameter.set_name("N");
  parameter.mutable_range()->set_step(1);
  parameter.mutable_range()->set_count(size.configs);
  for (size_t problem = 0; problem < size.problems; ++problem) {
    pb::Binding& variable = *job.add_problems()->add_variables();
    variable.set_name("P");
    variable.mutable_value()->set_integer(static_cast<int64_t>(problem));
  }
  return submission;
}

pb::JobStatus Simulate(const Size& size, const std::vector<Problem>& problems) {
  const Scratch scratch;
  Timeline timeline(1);
  MemoryDatabase database;
  pb::JobStatus status;
  Cluster::Settings settings{.latency = [] { return 1ms; }, .round = [] { return 20ms; }};
  settings.observe = [&](const Scheduler::Output& output) {
    if (!output.progress.empty()) status = output.progress.back().status();
  };
  const size_t workers = size.devices / kCardsPerWorker;
  for (size_t worker = 0; worker < workers; ++worker) {
    const std::string name = fmt::format("node{}", worker);
    const auto open = [&problems, name](const pb::Job&, Meter& meter) {
      return std::make_unique<RecordedWorkload>(problems, name, meter);
    };
    settings.workers.push_back({name, scratch.path() / name, size.cores / workers, open});
  }
  Cluster cluster(timeline, database, std::move(settings));
  cluster.Call([&](Scheduler& scheduler) { scheduler.Submit(WeeklyJob(size), 0).value(); });
  while (status.record().state() == pb::JobRecord::RUNNING && cluster.status().ok()) {
    timeline.RunNext();
  }
  return status;
}

bool Report(const Size& size, const std::vector<Problem>& problems) {
  constexpr int kOrders = 8;
  double compile = 0;
  double needed = 0;
  for (size_t at = 0; at < problems.size(); ++at) {
    const size_t turns = (size.problems + problems.size() - 1 - at) / problems.size();
    const auto uses = static_cast<double>(turns);
    for (const Recorded& config : problems[at]) compile += uses * Seconds(config.compile);
    for (int seed = 0; seed < kOrders; ++seed) {
      needed += uses * Seconds(LoneCard(problems[at]).Tune(seed)) / kOrders;
    }
  }
  const pb::JobStatus status = Simulate(size, problems);
  const double on_cores = compile / static_cast<double>(size.cores);
  const double on_devices = needed / static_cast<double>(size.devices);
  const double wall = Seconds(Duration(status.record().wall_ns()));
  const double ratio = wall / std::max(on_cores, on_devices);
  const bool met = ratio <= kTarget && status.record().state() == pb::JobRecord::DONE &&
                   Total(status.tally()) == size.problems * size.configs;
  fmt::print(
      R"({{"candidates": {}, "devices": {}, "cores": {}, "compile_s_per_core": {:.0f}, )"
      R"("needed_s_per_device": {:.0f}, "used_s_per_core": {:.0f}, "used_s_per_device": {:.0f}, )"
      R"("wall_s": {:.0f}, "over_bound": {:.3f}, "target": {}, "met": {}}})"
      "\n",
      Total(status.tally()), size.devices, size.cores, on_cores, on_devices,
      Seconds(Duration(status.tally().compile_ns() / size.cores)),
      Seconds(Duration(status.tally().device_ns() / size.devices)), wall, ratio, kTarget, met);
  return met;
}

}  // namespace
}  // namespace winnow

int main(int argc, char** argv) try {
  if (argc < 6) throw std::invalid_argument("too few arguments");
  const winnow::Size size{std::stoul(argv[1]), std::stoul(argv[2]), std::stoul(argv[3]),
                          std::stoul(argv[4])};
  const size_t workers = size.devices / winnow::kCardsPerWorker;
  if (size.problems * size.configs * workers * size.cores == 0 ||
      size.devices % winnow::kCardsPerWorker != 0 || size.cores % workers != 0) {
    throw std::invalid_argument("each worker has 8 devices and an equal share of the cores");
  }
  std::vector<winnow::Problem> problems;
  for (int at = 5; at < argc; ++at) problems.push_back(winnow::ReadT4(argv[at], size.configs));
  return winnow::Report(size, problems) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\nusage: weekly_run PROBLEMS CONFIGS DEVICES CORES T4_FILE...\n",
             error.what());
  return 2;
}
