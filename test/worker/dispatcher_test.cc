#include "worker/dispatcher.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace winnow {
namespace {

using namespace std::chrono_literals;
using Need = Errand::Need;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class Steps : public Errand {
 public:
  explicit Steps(std::deque<Need> needs) : needs_(std::move(needs)) {}
  Need need() const override { return needs_.empty() ? Need::kDone : needs_.front(); }
  void Run(Need /*granted*/, std::stop_token /*stop*/) override { needs_.pop_front(); }

 private:
  std::deque<Need> needs_;
};

// Each candidate is compiled and then timed. Those of lease 2 are numbered from 200.
class CompileThenTime : public Shift {
 public:
  CompileThenTime(uint64_t id, int candidates, int priority = 0,
                  Placement::Kind kind = Placement::Kind::kGpu)
      : placement_{.card = "card", .kind = kind} {
    lease_.set_id(id);
    lease_.set_job(id);
    lease_.set_card("card");
    lease_.set_priority(priority);
    for (int i = 0; i < candidates; ++i) lease_.add_indices(100 * id + i);
  }
  const pb::Lease& lease() const override { return lease_; }
  const Placement& placement() const override { return placement_; }
  void Move(uint64_t job, const std::string& card) {
    lease_.set_job(job);
    lease_.set_card(placement_.card = card);
  }
  std::unique_ptr<Errand> Begin(Index /*index*/) override {
    return std::make_unique<Steps>(std::deque{Need::kHost, Need::kDevice});
  }
  std::unique_ptr<Errand> Ending(Duration /*pace*/) override {
    return std::make_unique<Steps>(std::deque{Need::kNeither});
  }

 private:
  pb::Lease lease_;
  Placement placement_;
};

class DispatcherTest : public testing::Test {
 protected:
  template <typename... Arguments>
  void Add(Arguments... arguments) {
    dispatcher_.Add(std::make_unique<CompileThenTime>(arguments...));
    Admit();
  }

  void Admit() {
    for (Task& task : dispatcher_.Admit(now_)) running_.push_back(std::move(task));
  }

  void FinishOldest() {
    Task task = std::move(running_.front());
    running_.pop_front();
    if (task.need == Need::kDevice) timed_.push_back(*task.index);
    task.errand->Run(task.need, {});
    now_ += 10ms;
    dispatcher_.Finish(std::move(task), 10ms);
    Admit();
  }

  int Running(Need need) const { return std::ranges::count(running_, need, &Task::need); }

  Dispatcher dispatcher_{2};
  Duration now_{0};
  std::deque<Task> running_;
  std::vector<Index> timed_;
};

TEST_F(DispatcherTest, CompilesOnEverySlotWhileTheCardTimesOneAtATime) {
  Add(1, 20);
  bool overlapped = false;
  for (; !running_.empty(); FinishOldest()) {
    EXPECT_LE(Running(Need::kHost), 2);
    EXPECT_LE(Running(Need::kDevice), 1);
    overlapped |= Running(Need::kHost) == 2 && Running(Need::kDevice) == 1;
  }
  EXPECT_TRUE(overlapped);
  EXPECT_EQ(timed_.size(), 20);
  EXPECT_THAT(dispatcher_.Held(), IsEmpty());
}

TEST_F(DispatcherTest, TheCardsOfAJobShareTheSlots) {
  Add(1, 20);
  auto second = std::make_unique<CompileThenTime>(2, 2);
  second->Move(1, "other card");
  dispatcher_.Add(std::move(second));
  while (timed_.size() < 6) FinishOldest();
  EXPECT_THAT(timed_, testing::IsSupersetOf({200, 201}));
}

TEST_F(DispatcherTest, NothingCompilesWhileTheHostIsTimed) {
  Add(1, 50, 0, Placement::Kind::kHost);
  for (; !running_.empty(); FinishOldest())
    EXPECT_EQ(Running(Need::kHost) * Running(Need::kDevice), 0);
  EXPECT_EQ(timed_.size(), 50);
}

TEST_F(DispatcherTest, AnUrgentLeaseOvertakesWhatHasNotBegun) {
  Add(1, 4);
  Add(2, 2, 1);
  while (!running_.empty()) FinishOldest();
  EXPECT_THAT(std::vector(timed_.end() - 2, timed_.end()), UnorderedElementsAre(102, 103));
}

TEST_F(DispatcherTest, ARecallHandsBackExactlyWhatIsNotRun) {
  Add(1, 5);
  const std::optional<pb::Entry> entry = dispatcher_.Recall(1);
  ASSERT_TRUE(entry);
  EXPECT_THAT(entry->handed_back(), UnorderedElementsAre(102, 103, 104));
  while (!running_.empty()) FinishOldest();
  EXPECT_THAT(timed_, ElementsAre(100, 101));
  EXPECT_THAT(dispatcher_.Held(), IsEmpty());
}

TEST_F(DispatcherTest, DroppingAJobStopsItsStepsAndFreesTheirSlots) {
  Add(1, 5);
  Add(2, 2);
  dispatcher_.Drop(1);
  EXPECT_TRUE(running_.front().batch->stop.stop_requested());
  while (!running_.empty()) FinishOldest();
  EXPECT_THAT(timed_, ElementsAre(200, 201));
}

TEST_F(DispatcherTest, ACardAsksOnceUntilItIsAnsweredAndNotWhileItIsStocked) {
  Add(1, 5);
  EXPECT_THAT(dispatcher_.TakeWants(), ElementsAre("card"));
  EXPECT_THAT(dispatcher_.TakeWants(), IsEmpty());
  Add(2, 5);
  EXPECT_THAT(dispatcher_.TakeWants(), IsEmpty());
  dispatcher_.Drop(2);
  EXPECT_THAT(dispatcher_.TakeWants(), ElementsAre("card"));
}

}  // namespace
}  // namespace winnow
