#include <gtest/gtest.h>

#include "worker/dispatcher.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;

class Steps : public Errand {
 public:
  Need need() const override { return need_; }
  void Run(Need granted, std::stop_token /*stop*/) override {
    need_ = granted == Need::kHost ? Need::kDevice : Need::kDone;
  }

 private:
  Need need_ = Need::kHost;
};

// One candidate, which is compiled and then run.
class OneCandidate : public Shift {
 public:
  explicit OneCandidate(uint64_t job) {
    lease_.set_id(job);
    lease_.set_job(job);
    lease_.set_card("card");
    lease_.add_indices(0);
  }

  const pb::Lease& lease() const override { return lease_; }
  const Placement& placement() const override { return placement_; }
  std::unique_ptr<Errand> Begin(Index /*index*/) override { return std::make_unique<Steps>(); }
  std::unique_ptr<Errand> Ending(Duration /*pace*/) override { return nullptr; }

 private:
  pb::Lease lease_;
  Placement placement_;
};

TEST(TimeKeeping, EachMomentOfACardCountsOnce) {
  Dispatcher dispatcher(2);
  dispatcher.Clock(100s);
  dispatcher.Clock(101s);
  dispatcher.Add(std::make_unique<OneCandidate>(1));
  dispatcher.Add(std::make_unique<OneCandidate>(2));
  const auto finish = [&](Task& task, Duration now) {
    task.errand->Run(task.need, {});
    dispatcher.Finish(std::move(task), 1s);
    return dispatcher.Admit(now);
  };
  std::vector<Task> compiles = dispatcher.Admit(101s);
  ASSERT_EQ(compiles.size(), 2);
  std::vector<Task> first = finish(compiles[0], 103s);
  ASSERT_TRUE(finish(compiles[1], 104s).empty());
  std::vector<Task> second = finish(first.at(0), 108s);
  finish(second.at(0), 115s);
  dispatcher.Clock(145s);

  const pb::Activity activity = dispatcher.TakeActivity();
  const auto seconds = [](uint64_t ns) { return Seconds(Duration(ns)); };
  EXPECT_EQ(seconds(activity.wall_ns()), 45);
  EXPECT_EQ(seconds(activity.cards(0).compiling_ns()), 2);
  EXPECT_EQ(seconds(activity.cards(0).running_ns()), 12);
  EXPECT_EQ(seconds(activity.cards(0).idle_ns()), 31);
  EXPECT_EQ(seconds(activity.jobs(1).compiling_ns()), 3);
  EXPECT_EQ(seconds(activity.jobs(1).behind_ns()), 4);
  EXPECT_EQ(seconds(activity.jobs(1).running_ns()), 7);
  EXPECT_EQ(dispatcher.TakeActivity().jobs(1).running_ns(), 0);
}

}  // namespace
}  // namespace winnow
