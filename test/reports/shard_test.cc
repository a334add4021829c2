#include "core/shard.h"
#include "reports/results.h"
#include "reports/shard_file.h"
#include "reports/verdict.h"
#include "test/reports/fake_job.h"

namespace winnow {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// With 0 shards, the whole job. One case in 97 fails and leaves artifacts.
FakeJob Shard(uint32_t shard, uint32_t shards, Index cases = 12) {
  FakeJob job(pb::Job::SWEEP, {{"N", Integers(cases)}}, {"gemm", "conv"});
  job.mutable_job().mutable_options()->set_shard(shard);
  job.mutable_job().mutable_options()->set_shards(shards);
  job.mutable_job().set_source(shard > 1 ? "elsewhere.toml" : "job.toml");
  job.mutable_job().set_name(fmt::format("shard-{}", shard));
  job.contest().set_cards(0, fmt::format("card-{}", shard));
  pb::Attempt failure = Failed(pb::RUN_ERROR, "crash", kHostileOutput);
  failure.set_has_artifacts(true);
  for (Index index = 0; index < cases; ++index) {
    if (!InShard(index, shard, shards)) continue;
    job.Put(index, {index % 97 == 5 ? failure : Passed()});
    job.PutArtifacts(index, fmt::format("archive {}", index));
    if (index < 2) job.Put(index, {Passed()}, 1);
  }
  return job;
}

std::string Results(const JobView& view) {
  return Written([&](const Sink& sink) { return WriteResults(view, {}, sink); });
}

class ShardFiles : public ScratchTest {
 protected:
  Path File(const std::string& name, const JobView& view) {
    return Saved(name, Exported(view, "shard"));
  }

  static std::string Refusal(const std::vector<Path>& files) {
    const Status status = MergeShardFiles(files).status();
    EXPECT_TRUE(IsBadInput(status)) << status;
    return Message(status);
  }
};

TEST_F(ShardFiles, MergeIntoTheWholeJob) {
  constexpr Index kCases = 4000;
  const std::vector<Path> files = {File("c", Shard(3, 3, kCases)), File("a", Shard(1, 3, kCases)),
                                   File("b", Shard(2, 3, kCases))};
  const std::unique_ptr<JobView> merged = MergeShardFiles(files).value();
  FakeJob whole = Shard(0, 0, kCases);
  whole.mutable_job().set_source(merged->job().source());
  EXPECT_TRUE(Results(*merged) == Results(whole));
  EXPECT_EQ(merged->status().tally().SerializeAsString(),
            whole.status().tally().SerializeAsString());
  const pb::Contest& contest = merged->status().contests(0);
  for (Index index = 5; index < kCases; index += 97) {
    EXPECT_EQ(merged->ArtifactsOf(contest, index).value(), fmt::format("archive {}", index));
    const std::string& card =
        contest.cards(merged->ResultOf(contest, index).value().attempts(0).card());
    EXPECT_TRUE(InShard(index, card.back() - '0', 3));
  }
  EXPECT_FALSE(merged->ArtifactsOf(contest, 6).ok());
  EXPECT_EQ(merged->ResultOf(merged->status().contests(1), 9).value().attempts_size(), 0);
  const std::vector<Path> again = {File("merged", *merged)};
  EXPECT_TRUE(Results(*MergeShardFiles(again).value()) == Results(whole));
}

TEST_F(ShardFiles, FromUnlikeMachinesKeepTheirDeviceClasses) {
  FakeJob other = Shard(2, 2);
  other.contest().mutable_device_class()->set_product("MI325X");
  other.contest().set_environment("another compiler");
  const std::vector<Path> files = {File("a", Shard(1, 2)), File("b", other)};
  const std::unique_ptr<JobView> merged = MergeShardFiles(files).value();
  EXPECT_EQ(merged->status().contests_size(), 3);
  EXPECT_EQ(LinesOf(Results(*merged)).size(), 14);
}

TEST_F(ShardFiles, AreJudgedTogether) {
  std::vector<Path> files;
  for (const uint32_t shard : {1, 2}) {
    FakeJob job(pb::Job::SWEEP, {{"N", Integers(1)}});
    job.mutable_job().mutable_options()->set_shard(shard);
    job.mutable_job().mutable_options()->set_shards(2);
    if (InShard(0, shard, 2)) job.Put(0, {Failed(pb::TIMEOUT, "slow")});
    files.push_back(File(std::to_string(shard), job));
  }
  const std::unique_ptr<JobView> merged = MergeShardFiles(files).value();
  EXPECT_THAT(Findings(merged->job(), merged->status()),
              ElementsAre(HasSubstr("timed out"), "no case passed"));
}

TEST_F(ShardFiles, EveryFaultIsNamedAtOnce) {
  FakeJob stranger = Shard(5, 9);
  stranger.mutable_job().set_work("another command");
  FakeJob interrupted = Shard(3, 9);
  interrupted.record().set_state(pb::JobRecord::INTERRUPTED);
  FakeJob stopped = Shard(8, 9);
  stopped.contest().set_phase(pb::Contest::HEATS);
  EXPECT_THAT(
      Refusal({File("stranger", stranger), File("one", Shard(1, 9)), File("copy", Shard(1, 9)),
               File("three", interrupted),
               Saved("four", Exported(Shard(4, 9), "shard").substr(0, 60)), File("eight", stopped),
               File("half", Shard(2, 2)), Saved("notes", "<xml/>"), scratch_ / "absent"}),
      AllOf(HasSubstr("stranger (shard 5/9) is from another job"),
            HasSubstr("differ in their command"), HasSubstr("shard 1/9 is repeated"),
            HasSubstr("three (shard 3/9) is unfinished: its state is interrupted"),
            HasSubstr("four (shard 4/9): it is truncated"),
            HasSubstr("eight (shard 8/9) is unfinished"),
            HasSubstr("differ in their number of shards"),
            HasSubstr("notes: it is not a shard result file"), HasSubstr("absent: No such file"),
            HasSubstr("shards 2, 5-7, 9 of 9 are missing")));
  EXPECT_THAT(Refusal({File("one", Shard(1, 2))}), HasSubstr("shard 2/2 is missing"));
}

TEST_F(ShardFiles, AFileOfAnotherVersionSaysSo) {
  EXPECT_THAT(Refusal({Saved("new", "winnow shard file v2 1/1\n")}), HasSubstr("version 2"));
}

TEST_F(ShardFiles, NoCutOrFlippedByteChangesTheResults) {
  const FakeJob job = Shard(0, 0);
  const std::string bytes = Exported(job, "shard");
  for (size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_THAT(Refusal({Saved("cut", bytes.substr(0, at))}), HasSubstr("cut"));
    std::string flipped = bytes;
    flipped[at] ^= 1 << at % 8;
    const std::vector<Path> files = {Saved("flipped", flipped)};
    if (const auto merged = MergeShardFiles(files); merged.ok()) {
      EXPECT_EQ(Results(**merged), Results(job)) << at;
      EXPECT_EQ((*merged)->ArtifactsOf((*merged)->status().contests(0), 5).value(), "archive 5");
    }
  }
}

TEST_F(ShardFiles, OneWhoseContentsDisagreeIsRefused) {
  FakeJob outside = Shard(0, 0);
  outside.Put(12, {Passed()});
  FakeJob miscounted = Shard(0, 0);
  miscounted.contest().mutable_tally()->set_outcomes(pb::RUN_ERROR, 0);
  FakeJob lost = Shard(0, 0);
  lost.contest().set_problem(2);
  for (const FakeJob& job : {outside, miscounted, lost})
    EXPECT_THAT(Refusal({File("a", job)}), HasSubstr("damaged"));
}

}  // namespace
}  // namespace winnow
