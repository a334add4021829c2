// The real scheduler and dispatchers in simulated time, where a delay can be asserted.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "proto/outcome.h"
#include "test/model/cluster.h"
#include "test/model/scratch.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// What each case of a sweep takes.
struct Costs {
  Duration host{0};
  Duration device{0};
};

struct Ran {
  uint64_t job = 0;
  std::string card;
  Duration start{0};
  Duration took{0};
};

class TimedCase : public Trial {
 public:
  TimedCase(Costs costs, Meter& meter, std::vector<Ran>& log)
      : costs_(costs), meter_(meter), log_(log) {}

  Need need() const override {
    return costs_.host > 0s ? Need::kHost : costs_.device > 0s ? Need::kDevice : Need::kNothing;
  }
  StatusOr<Step> RunStage(std::stop_token /*stop*/) override {
    meter_.spent += std::exchange(costs_.host > 0s ? costs_.host : costs_.device, 0s);
    if (need() == Need::kNothing) {
      log_.push_back({meter_.lease->job(), meter_.lease->card(), meter_.start, meter_.spent});
    }
    return Step();
  }
  std::optional<uint64_t> Key() const override { return std::nullopt; }
  StatusOr<Step> Time(int /*count*/, std::stop_token /*stop*/) override { return Step(); }
  StatusOr<Step> Verify(std::stop_token /*stop*/) override { return Step(); }

 private:
  Costs costs_;
  Meter& meter_;
  std::vector<Ran>& log_;
};

class TimedSweep : public Workload {
 public:
  TimedSweep(Placement card, Costs costs, Meter& meter, std::vector<Ran>& log)
      : cards_{std::move(card)}, costs_(costs), meter_(meter), log_(log) {}

  const std::vector<Placement>& placements() const override { return cards_; }
  std::unique_ptr<Trial> Start(size_t /*problem*/, size_t /*card*/, Bindings /*config*/) override {
    return std::make_unique<TimedCase>(costs_, meter_, log_);
  }

 private:
  const std::vector<Placement> cards_;
  const Costs costs_;
  Meter& meter_;
  std::vector<Ran>& log_;
};

class Sharing : public testing::Test {
 protected:
  // Worker N has the one card "card-N", which takes `slowdowns[N]` times as long as it should.
  void Start(const std::vector<int>& slowdowns, size_t slots = 4) {
    Cluster::Settings settings{.latency = [] { return 1ms; }, .round = [] { return 5ms; }};
    for (size_t i = 0; i < slowdowns.size(); ++i) {
      const auto open = [this, i, slowdown = slowdowns[i]](const pb::Job& job, Meter& meter) {
        Placement card{.card = fmt::format("card-{}", i), .kind = Placement::Kind::kVirtual};
        const Costs costs = costs_[job.name()];
        return std::make_unique<TimedSweep>(
            card, Costs{costs.host * slowdown, costs.device * slowdown}, meter, log_);
      };
      const std::string name = fmt::format("worker-{}", i);
      settings.workers.push_back(
          {.name = name, .directory = scratch_.path() / name, .slots = slots, .open = open});
    }
    cluster_.emplace(timeline_, database_, settings);
  }

  void Pass(Duration time) {
    bool over = false;
    timeline_.After(time, [&] { over = true; });
    while (!over) timeline_.RunNext();
    ASSERT_TRUE(cluster_->status().ok()) << cluster_->status();
  }

  void Call(const std::function<void(Scheduler&)>& call) {
    bool written = false;
    cluster_->Call(call, [&] { written = true; });
    while (!written) timeline_.RunNext();
  }

  uint64_t Submit(const std::string& submitter, uint64_t cases, Costs costs, int priority = 0,
                  int problems = 1) {
    pb::Submission submission;
    submission.set_submitter(submitter);
    submission.set_priority(priority);
    pb::Job& job = *submission.mutable_job();
    job.set_name(fmt::format("{}-{}", submitter, costs_.size()));
    job.set_backend("timed");
    job.set_kind(pb::Job::SWEEP);
    for (int problem = 0; problem < problems; ++problem) job.add_problems();
    pb::Parameter& parameter = *job.mutable_space()->add_parameters();
    parameter.set_name("N");
    parameter.mutable_range()->set_step(1);
    parameter.mutable_range()->set_count(cases);
    costs_[job.name()] = costs;
    uint64_t id = 0;
    Call([&](Scheduler& scheduler) { id = scheduler.Submit(submission, 0).value().job; });
    return id;
  }

  void Steer(uint64_t job, pb::Control::Action action, int priority = 0) {
    pb::Control control;
    control.mutable_job()->set_id(std::to_string(job));
    control.set_action(action);
    control.set_priority(priority);
    Call([&](Scheduler& scheduler) { EXPECT_TRUE(scheduler.Steer(control).ok()); });
  }

  pb::JobStatus StatusOf(uint64_t job) {
    pb::JobStatus status;
    Call([&](Scheduler& scheduler) { status = *scheduler.book().WithId(job); });
    return status;
  }

  // The job's part of the time of all the last stages that begin from now on, for a while.
  double ShareOf(uint64_t job, Duration time) {
    log_.clear();
    Pass(time);
    Duration own{0};
    Duration all{0};
    for (const Ran& ran : log_) {
      all += ran.took;
      if (ran.job == job) own += ran.took;
    }
    return Seconds(own) / Seconds(all);
  }

  size_t CountOn(const std::string& card) const {
    return std::ranges::count(log_, card, &Ran::card);
  }

  Scratch scratch_;
  Timeline timeline_{1};
  MemoryDatabase database_;
  std::map<std::string, Costs> costs_;  // By job name.
  std::vector<Ran> log_;
  std::optional<Cluster> cluster_;
};

class Crowded : public Sharing, public testing::WithParamInterface<std::tuple<int, const char*>> {};

TEST_P(Crowded, ASmallJobStartsOnceAStepEnds) {
  constexpr Costs kBig[] = {{1s, 0s}, {0s, 1s}, {50ms, 1s}, {1s, 10ms}, {5ms, 5ms}};
  Start({1, 1});
  Submit("weekly", 1'000'000, kBig[get<0>(GetParam())]);
  Pass(10s);
  const Duration submitted = timeline_.now();
  const uint64_t small = Submit(get<1>(GetParam()), 4, {20ms, 20ms});
  Pass(4s);
  const auto first = std::ranges::find(log_, small, &Ran::job);
  ASSERT_NE(first, log_.end());
  EXPECT_LT(Seconds(first->start - submitted), 1.3);
  EXPECT_EQ(StatusOf(small).record().state(), pb::JobRecord::DONE);
}

INSTANTIATE_TEST_SUITE_P(Jobs, Crowded,
                         testing::Combine(testing::Range(0, 5), testing::Values("ci", "weekly")));

// They are half a second's work, and a round trip takes 7 ms.
TEST_F(Sharing, ProblemsOfOneCaseDoNotWaitForARoundTripEach) {
  Start({1}, /*slots=*/16);
  const uint64_t job = Submit("weekly", 1, {20ms, 0s}, /*priority=*/0, /*problems=*/400);
  Pass(5s);
  EXPECT_EQ(StatusOf(job).record().state(), pb::JobRecord::DONE);
  EXPECT_LT(Seconds(Duration(StatusOf(job).record().wall_ns())), 0.7);
}

TEST_F(Sharing, SubmittersGetEqualTimeWhateverTheirJobsAreLike) {
  Start({1, 1});
  for (int job = 0; job < 3; ++job) Submit("many", 1'000'000, {0s, 2s});
  Pass(5s);
  const uint64_t lone = Submit("one", 1'000'000, {0s, 20ms});
  Pass(5s);
  EXPECT_NEAR(ShareOf(lone, 40s), 0.5, 0.1);
}

TEST_F(Sharing, TheMoreUrgentJobGetsItAllAndAPriorityCanBeChanged) {
  Start({1, 1});
  const uint64_t first = Submit("a", 1'000'000, {10ms, 200ms});
  Pass(3s);
  const uint64_t second = Submit("b", 1'000'000, {10ms, 50ms}, 5);
  Pass(1s);
  EXPECT_GT(ShareOf(second, 10s), 0.97);
  Steer(first, pb::Control::PRIORITISE, 6);
  Pass(1s);
  EXPECT_GT(ShareOf(first, 10s), 0.97);
}

TEST_F(Sharing, HoardedSlowCasesSpreadOverCardsThatComeLater) {
  Start({1, 1, 1, 1}, 16);
  for (const size_t worker : {1, 2, 3}) cluster_->KillWorker(worker, 2s, false);
  const uint64_t job = Submit("a", 16, {100ms, 10s});
  Pass(44s);
  EXPECT_EQ(StatusOf(job).record().state(), pb::JobRecord::DONE);
  EXPECT_EQ(log_.size(), 16);
}

TEST_F(Sharing, HoardedHostCasesSpreadOverAllSlots) {
  Start({1, 1, 1});
  for (const size_t worker : {1, 2}) cluster_->KillWorker(worker, 1s, false);
  const uint64_t job = Submit("a", 12, {10s, 0s});
  Pass(14s);
  EXPECT_EQ(StatusOf(job).record().state(), pb::JobRecord::DONE);
}

TEST_F(Sharing, AStragglerKeepsOnlyWhatItIsRunning) {
  Start({100, 1}, 16);
  const uint64_t job = Submit("a", 200, {1ms, 100ms});
  Pass(31s);
  EXPECT_EQ(StatusOf(job).record().state(), pb::JobRecord::DONE);
  EXPECT_LE(CountOn("card-0"), 3);
  EXPECT_EQ(log_.size(), 200);
}

TEST_F(Sharing, APausedJobRunsNothingAndOutlastsARestartAndItsPatience) {
  Start({1, 1});
  const uint64_t job = Submit("a", 100, {10ms, 500ms});
  Pass(2s);
  Steer(job, pb::Control::PAUSE);
  Pass(1s);
  const size_t begun = log_.size();
  cluster_->KillCoordinator(1s);
  Pass(10s);
  for (const size_t worker : {0, 1}) cluster_->KillWorker(worker, 70min, false);
  Pass(71min);
  EXPECT_EQ(log_.size(), begun);
  EXPECT_THAT(StatusOf(job).waiting_for(), HasSubstr("paused"));
  Steer(job, pb::Control::RESUME);
  Pass(30s);
  EXPECT_EQ(StatusOf(job).record().state(), pb::JobRecord::DONE);
  EXPECT_LT(StatusOf(job).record().wall_ns(), Duration(1min).count());
  EXPECT_EQ(log_.size(), 100);
}

TEST_F(Sharing, AJobThatIsShutOutNamesTheJobAheadOfIt) {
  Start({1});
  Submit("weekly", 1'000'000, {0s, 50ms}, 9);
  Pass(1s);
  const uint64_t job = Submit("b", 10, {0s, 50ms});
  Pass(3s);
  EXPECT_EQ(StatusOf(job).bottleneck(), pb::JobStatus::OTHER_JOBS);
  EXPECT_THAT(StatusOf(job).waiting_for(), HasSubstr("job 1 (weekly-0, priority 9)"));
}

}  // namespace
}  // namespace winnow
