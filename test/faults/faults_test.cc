// The scheduler against scripted workers, which run one candidate in each round.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "coordinator/scheduler.h"
#include "proto/outcome.h"
#include "test/model/memory_database.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

enum class Deed { kPasses, kFaults, kKills };

class Floor {
 public:
  Floor(pb::Job::Kind kind, int candidates, size_t workers, int problems = 1) : workers_(workers) {
    EXPECT_TRUE(scheduler_.Recover().ok());
    pb::Submission submission;
    pb::Job& job = *submission.mutable_job();
    job.set_kind(kind);
    pb::Parameter& parameter = *job.mutable_space()->add_parameters();
    parameter.set_name("N");
    parameter.mutable_range()->set_step(1);
    parameter.mutable_range()->set_count(candidates);
    while (problems-- > 0) job.add_problems()->set_name("p" + std::to_string(problems));
    job_ = scheduler_.Submit(submission, 0).value().job;
    for (size_t worker = 0; worker < workers; ++worker) Connect(worker);
  }

  const pb::JobRecord& record() { return scheduler_.book().WithId(job_)->record(); }

  void Round() {
    const Scheduler::Output output = scheduler_.Advance(now_ += 50ms).value();
    for (const auto& [id, message] : output.messages) {
      const size_t worker = id % workers_.size();
      if (id == workers_[worker].id && !frozen(worker)) Handle(worker, message);
    }
    for (size_t worker = 0; worker < workers_.size(); ++worker) Work(worker);
  }

  void Finish(const std::function<void()>& each_round = [] {}) {
    for (int round = 0; round < 100'000 && record().state() == pb::JobRecord::RUNNING; ++round) {
      Round();
      each_round();
    }
    EXPECT_NE(record().state(), pb::JobRecord::RUNNING);
  }

  void Kill(size_t worker) {
    ++kills;
    scheduler_.Lost(workers_[worker].id);
    Connect(worker);
  }

  void Report(size_t worker, const pb::Entry& entry) {
    pb::FromWorker message;
    message.mutable_delivery()->set_origin(1);
    message.mutable_delivery()->set_first(++entries_);
    message.mutable_delivery()->add_entries(entry.SerializeAsString());
    Say(worker, message);
  }

  std::vector<pb::Contest> Contests() { return store_.Contests(job_); }
  std::vector<Index> Failed() {
    std::vector<Index> failed;
    for (const pb::Contest& contest : Contests()) {
      store_.ForEachResult(contest.id(), [&](Index index, const pb::Result& result) {
        if (Deciding(result) == nullptr || Deciding(result)->has_failure()) failed.push_back(index);
      });
    }
    return failed;
  }

  std::function<Deed(size_t worker, const pb::Lease&, Index)> deed = [](auto...) {
    return Deed::kPasses;
  };
  std::function<bool(size_t worker)> frozen = [](size_t) { return false; };
  Duration pace = 50ms;
  int kills = 0;
  std::vector<std::string> quarantined;

 private:
  struct Worker {
    WorkerId id = 0;
    std::deque<pb::Lease> leases;
    int done = 0;  // Of the first lease.
  };

  static std::string Card(size_t worker) { return "card-" + std::to_string(worker); }

  void Say(size_t worker, const pb::FromWorker& message) {
    EXPECT_TRUE(scheduler_.Receive(workers_[worker].id, message).ok());
  }

  void Connect(size_t worker) {
    workers_[worker] = {.id = ++connections_ * workers_.size() + worker};
    pb::FromWorker message;
    message.mutable_hello()->set_protocol(pb::PROTOCOL);
    Say(worker, message);
    Answer(worker, "");
    Want(worker);
  }

  void Answer(size_t worker, const std::string& unfit) {
    pb::FromWorker message;
    message.mutable_answer()->set_job(job_);
    pb::Answer::Device& device = *message.mutable_answer()->add_devices();
    device.set_card(Card(worker));
    device.set_unfit(unfit);
    Say(worker, message);
  }

  void Want(size_t worker) {
    pb::FromWorker message;
    message.set_want(Card(worker));
    Say(worker, message);
  }

  void Handle(size_t worker, const pb::ToWorker& message) {
    if (!message.has_lease()) return;
    std::deque<pb::Lease>& leases = workers_[worker].leases;
    if (!message.lease().quarantine().empty()) {
      quarantined.push_back(Card(worker));
      leases.clear();
      return Answer(worker, message.lease().quarantine());
    }
    EXPECT_TRUE(leases.empty() || !(message.lease().alone() || leases.front().alone()));
    leases.push_back(message.lease());
    if (leases.size() < 2) Want(worker);
  }

  void Work(size_t worker) {
    Worker& state = workers_[worker];
    if (state.leases.empty() || frozen(worker)) return;
    const pb::Lease& lease = state.leases.front();
    const bool final = lease.purpose() == pb::Lease::FINAL;
    pb::Entry entry;
    entry.set_contest(lease.contest());
    entry.set_lease(lease.id());
    do {
      const Index index = lease.indices(state.done++);
      const Deed done = deed(worker, lease, index);
      if (done == Deed::kKills) return Kill(worker);
      AddFinding(lease, index, done, entry);
      if (final) entry.mutable_ranking()->add_places()->set_index(index);
    } while (final && state.done < lease.indices_size());
    entry.set_ends_lease(state.done == lease.indices_size());
    entry.set_pace_ns(pace.count());
    Report(worker, entry);
    if (!entry.ends_lease()) return;
    state.leases.pop_front();
    state.done = 0;
    Want(worker);
  }

  static void AddFinding(const pb::Lease& lease, Index index, Deed done, pb::Entry& entry) {
    pb::Entry::Finding& finding = *entry.add_findings();
    finding.set_index(index);
    pb::Attempt& attempt = *finding.add_attempts();
    attempt.set_purpose(static_cast<pb::Attempt::Purpose>(lease.purpose()));
    attempt.set_card(lease.card_number());
    attempt.mutable_summary()->set_count(32);
    attempt.mutable_summary()->set_median_ps(1'000'000 * (index + 1));
    if (done == Deed::kPasses) return;
    attempt.mutable_failure()->set_outcome(pb::RUN_ERROR);
    attempt.mutable_failure()->set_on_card(true);
  }

  MemoryDatabase database_;
  Store store_{database_};
  Scheduler scheduler_{store_, {}};
  uint64_t job_ = 0;
  std::vector<Worker> workers_;
  WorkerId connections_ = 0;
  uint64_t entries_ = 0;
  Duration now_{0};
};

TEST(Poison, OnlyTheKillersFailAndEachCostsFourWorkers) {
  for (const pb::Job::Kind kind : {pb::Job::SWEEP, pb::Job::TUNE}) {
    Floor floor(kind, 200, 3);
    floor.deed = [](size_t, const pb::Lease&, Index index) {
      return index % 50 == 17 ? Deed::kKills : Deed::kPasses;
    };
    floor.Finish();
    EXPECT_THAT(floor.Failed(), ElementsAre(17, 67, 117, 167));
    EXPECT_LE(floor.kills, 16);
  }
}

TEST(Poison, ALargeLeaseIsNarrowedBeforeAnythingRunsAlone) {
  Floor floor(pb::Job::SWEEP, 3000, 1);
  floor.pace = 250us;
  int alone = 0;
  floor.deed = [&](size_t, const pb::Lease& lease, Index index) {
    alone += lease.alone();
    return index == 500 ? Deed::kKills : Deed::kPasses;
  };
  floor.Finish();
  EXPECT_THAT(floor.Failed(), ElementsAre(500));
  EXPECT_EQ(floor.kills, 5);
  EXPECT_LT(alone, 140);
}

TEST(Poison, AFinalThatKillsWorkersEndsTheJob) {
  Floor floor(pb::Job::TUNE, 5, 2);
  floor.deed = [](size_t, const pb::Lease& lease, Index) {
    return lease.purpose() == pb::Lease::FINAL ? Deed::kKills : Deed::kPasses;
  };
  floor.Finish();
  EXPECT_EQ(floor.record().state(), pb::JobRecord::FAILED);
  EXPECT_THAT(floor.record().error(), HasSubstr("the final of p0 took down"));
}

// One run in ten is killed, which is far worse than any cluster.
TEST(Poison, AHundredRandomKillsFailNobody) {
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    Floor floor(pb::Job::SWEEP, 1000, 1 + seed % 4);
    floor.deed = [&](size_t, const pb::Lease&, Index) {
      return floor.kills < 100 && random() % 10 == 0 ? Deed::kKills : Deed::kPasses;
    };
    floor.Finish();
    ASSERT_THAT(floor.Failed(), IsEmpty()) << seed;
  }
}

TEST(Poison, WorkersThatNeverGotTheSuspectProveLittle) {
  Floor floor(pb::Job::SWEEP, 1, 1);
  floor.frozen = [&](size_t) { return floor.kills < 8; };
  int round = 0;
  floor.Finish([&] {
    if (++round % 100 == 0) floor.Kill(0);
  });
  EXPECT_THAT(floor.Failed(), IsEmpty());
}

TEST(Dispute, AConfigThatFaultsEverywhereRunsOnTwoCards) {
  Floor floor(pb::Job::TUNE, 20, 3);
  std::vector<size_t> cards;
  floor.deed = [&](size_t worker, const pb::Lease&, Index index) {
    if (index == 4) cards.push_back(worker);
    return index == 4 ? Deed::kFaults : Deed::kPasses;
  };
  floor.Finish();
  EXPECT_THAT(floor.Failed(), ElementsAre(4));
  ASSERT_EQ(cards.size(), 2);
  EXPECT_NE(cards[0], cards[1]);
}

TEST(Dispute, AConfigThatFaultsOnceDoesNotWin) {
  Floor floor(pb::Job::TUNE, 20, 2);
  bool faulted = false;
  floor.deed = [&](size_t, const pb::Lease&, Index index) {
    return index == 0 && !std::exchange(faulted, true) ? Deed::kFaults : Deed::kPasses;
  };
  floor.Finish();
  EXPECT_THAT(floor.Failed(), ElementsAre(0));
  EXPECT_THAT(floor.quarantined, IsEmpty());
  EXPECT_EQ(floor.Contests()[0].ranking().places(0).index(), 1);
}

TEST(Dispute, ACardOnWhichAllFaultsFailsNobody) {
  Floor floor(pb::Job::TUNE, 40, 3);
  floor.deed = [](size_t worker, const pb::Lease&, Index) {
    return worker == 1 ? Deed::kFaults : Deed::kPasses;
  };
  floor.Finish();
  EXPECT_THAT(floor.Failed(), IsEmpty());
  EXPECT_THAT(floor.quarantined, testing::AllOf(testing::Not(IsEmpty()), testing::Each("card-1")));
}

TEST(Taint, AProblemThatWasDoneIsDecidedAgain) {
  Floor floor(pb::Job::TUNE, 10, 1, /*problems=*/3);
  const auto is_done = [](const pb::Contest& one) { return one.phase() == pb::Contest::DONE; };
  while (std::ranges::none_of(floor.Contests(), is_done)) floor.Round();
  const std::vector<pb::Contest> contests = floor.Contests();
  pb::Entry entry;
  entry.set_contest(std::ranges::find_if(contests, is_done)->id());
  entry.mutable_taint()->add_indices(0);
  floor.Report(0, entry);
  std::vector<Index> redone;
  floor.deed = [&](size_t, const pb::Lease& lease, Index index) {
    if (lease.contest() == entry.contest() && lease.purpose() == pb::Lease::HEATS) {
      redone.push_back(index);
    }
    return Deed::kPasses;
  };
  floor.Finish();
  EXPECT_THAT(redone, ElementsAre(0));
  for (const pb::Contest& contest : floor.Contests()) {
    EXPECT_EQ(CountOf(contest.tally(), pb::OK), 10);
    EXPECT_FALSE(contest.ranking().places().empty());
  }
}

}  // namespace
}  // namespace winnow
