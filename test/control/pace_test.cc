// How soon a tune ends, with the real scheduler, dispatcher and stopping rule in simulated time.
#include <gtest/gtest.h>

#include <numeric>

#include "proto/outcome.h"
#include "test/model/cluster.h"
#include "test/model/scratch.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;

constexpr size_t kSlots = 16;

struct Costs {
  Duration compile{0};
  Duration set_up{0};  // Of each problem.
  Duration sample{0};  // Of the best config. The others take up to `spread` times as long again.
  double spread = 0;
  int64_t best = 0;  // The number of a config that is faster than all others.
};

struct Log {
  Duration compiled{0};                   // When the last compile ends.
  size_t most_ahead = 0;                  // Configs that were compiled and had never been timed.
  std::map<size_t, Duration> last_timed;  // By problem.
};

// A kernel whose problems share their binaries.
class Kernel : public Workload {
 public:
  Kernel(Costs costs, Meter& meter, Log& log) : costs_(costs), meter_(meter), log_(log) {}

  const std::vector<Placement>& placements() const override { return cards_; }
  Status SetUp(size_t /*problem*/, size_t /*card*/, std::stop_token /*stop*/) override {
    meter_.spent += costs_.set_up;
    return OkStatus();
  }
  std::unique_ptr<Trial> Start(size_t /*problem*/, size_t /*card*/, Bindings config) override {
    return std::make_unique<Config>(*this, get<int64_t>(config[0].value));
  }

 private:
  class Config : public Trial {
   public:
    Config(Kernel& kernel, int64_t number) : kernel_(kernel), number_(number) {}

    Need need() const override { return built_ ? Need::kNothing : Need::kHost; }
    std::optional<uint64_t> Key() const override { return number_ + 1; }
    StatusOr<Step> RunStage(std::stop_token /*stop*/) override {
      built_ = true;
      if (kernel_.cached_.insert(number_).second) {
        kernel_.meter_.spent += kernel_.costs_.compile;
        Log& log = kernel_.log_;
        log.compiled = kernel_.meter_.start + kernel_.meter_.spent;
        log.most_ahead = std::max(log.most_ahead, kernel_.cached_.size() - kernel_.timed_.size());
      }
      return Step();
    }
    StatusOr<Step> Time(int count, std::stop_token /*stop*/) override {
      kernel_.timed_.insert(number_);
      kernel_.log_.last_timed[kernel_.meter_.lease->problem()] = kernel_.meter_.start;
      const int64_t rank = number_ == kernel_.costs_.best ? 0 : 1 + number_ % 97;
      const double slowdown = 1 + kernel_.costs_.spread * static_cast<double>(rank) / 97;
      const auto sample = duration_cast<Duration>(kernel_.costs_.sample * slowdown);
      kernel_.meter_.spent += count * sample;
      return Step{.device = count * sample,
                  .samples_ns = std::vector(count, static_cast<double>(sample.count()))};
    }
    StatusOr<Step> Verify(std::stop_token /*stop*/) override { return Step{.verified = true}; }

   private:
    Kernel& kernel_;
    const int64_t number_;
    bool built_ = false;
  };

  const std::vector<Placement> cards_{{.card = "card", .kind = Placement::Kind::kVirtual}};
  const Costs costs_;
  Meter& meter_;
  Log& log_;
  std::set<int64_t> cached_;
  std::set<int64_t> timed_;
};

class Pace : public testing::Test {
 protected:
  // Returns the seconds from its submission to its end.
  double Tune(int problems, uint64_t configs, Costs costs, Duration budget = 0s) {
    const auto open = [&](const pb::Job&, Meter& meter) {
      return std::make_unique<Kernel>(costs, meter, log_);
    };
    bool done = false;
    Cluster cluster(
        timeline_, database_,
        {.workers = {{.name = "w", .directory = scratch_.path(), .slots = kSlots, .open = open}},
         .latency = [] { return 200us; },
         .round = [] { return 2ms; },
         .observe =
             [&](const Scheduler::Output& output) {
               for (const pb::Progress& progress : output.progress) {
                 done |= progress.status().record().state() == pb::JobRecord::DONE;
               }
             }});
    pb::Submission submission;
    pb::Job& job = *submission.mutable_job();
    job.set_backend("kernel");
    job.mutable_options()->set_budget_ns(budget.count());
    pb::Parameter& parameter = *job.mutable_space()->add_parameters();
    parameter.set_name("N");
    parameter.mutable_range()->set_step(1);
    parameter.mutable_range()->set_count(configs);
    for (int problem = 0; problem < problems; ++problem) job.add_problems();
    job.mutable_problems(0)->mutable_only()->Add(only_of_first_.begin(), only_of_first_.end());
    Duration start{0};
    timeline_.After(1s, [&] {
      start = timeline_.now();
      cluster.Call([&](Scheduler& scheduler) { scheduler.Submit(submission, 1).IgnoreError(); });
    });
    while (!done && timeline_.now() < 10min) timeline_.RunNext();
    EXPECT_TRUE(done);
    contest_ = Store(database_).Contests(1).at(0);
    log_.compiled -= start;
    return Seconds(timeline_.now() - start);
  }

  bool LeaderIsReusable() {
    return StandingHeat(Store(database_).Result(contest_.id(), contest_.leader()))->key() != 0;
  }

  const Scratch scratch_;
  Timeline timeline_{1};
  MemoryDatabase database_;
  pb::Contest contest_;
  Log log_;
  std::vector<uint64_t> only_of_first_;
};

// The compiles alone take 6 s.
TEST_F(Pace, SlotsKeepCompilingWhileAProblemIsSetUpAndItsFirstHeatsAreLong) {
  const double end = Tune(1, 800, {.compile = 120ms, .set_up = 600ms, .sample = 1ms, .spread = 4});
  EXPECT_LT(Seconds(log_.compiled), 6.05);
  EXPECT_LT(end, 6.3);
}

TEST_F(Pace, SoTheyDoForProblemsThatShareBinaries) {
  const double end =
      Tune(3, 800, {.compile = 120ms, .set_up = 300ms, .sample = 200us, .spread = 4});
  EXPECT_LT(Seconds(log_.compiled), 6.05);
  EXPECT_LT(end, 6.5);
}

// Each would have to run alone if the worker were lost.
TEST_F(Pace, FewConfigsWaitForASlowCard) {
  Tune(1, 600, {.compile = 1s, .sample = 200ms, .spread = 2});
  EXPECT_LT(log_.most_ahead, 200);  // What compiles during the first heat.
}

TEST_F(Pace, AFinalDoesNotWaitForTheHeatsOfALongProblem) {
  only_of_first_.resize(300);
  std::iota(only_of_first_.begin(), only_of_first_.end(), 0);
  const double end = Tune(2, 4000, {.compile = 20ms, .sample = 10ms, .spread = 4});
  EXPECT_LT(Seconds(log_.last_timed[0]), end / 2);
}

TEST_F(Pace, ABudgetCoversSlowHeatsAndTheFinal) {
  EXPECT_LT(Tune(1, 800, {.compile = 100ms, .sample = 300ms, .spread = 0.5}, 3s), 4);
  EXPECT_TRUE(contest_.partial());
  EXPECT_GE(contest_.ranking().places_size(), 2);
  EXPECT_GE(CountOf(contest_.tally(), pb::OK), 3);
  EXPECT_FALSE(LeaderIsReusable());
}

TEST_F(Pace, ABudgetIsUsedUp) {
  EXPECT_NEAR(Tune(1, 100'000, {.compile = 500ms, .sample = 20ms, .spread = 4}, 20s), 20, 1.5);
  EXPECT_TRUE(LeaderIsReusable());
}

TEST_F(Pace, TheBestOfMoreResultsThanOneReadingTakesWins) {
  Tune(1, 70'000, {.sample = 1us, .spread = 40, .best = 69'999});
  ASSERT_EQ(CountOf(contest_.tally(), pb::OK), 70'000);
  EXPECT_EQ(contest_.ranking().places(0).index(), 69'999);
}

}  // namespace
}  // namespace winnow
