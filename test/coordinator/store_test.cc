#include "coordinator/store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "proto/measurement.h"
#include "test/model/memory_database.h"
#include "test/model/scratch.h"

namespace winnow {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

pb::Result Marked(uint64_t mark) {
  pb::Result result;
  result.add_attempts()->set_key(mark);
  return result;
}

std::vector<Index> Stored(Store& store, uint64_t contest) {
  std::vector<Index> indices;
  store.ForEachResult(contest, [&](Index index, const pb::Result&) { indices.push_back(index); });
  return indices;
}

TEST(Store, WritesAreItsOwnUntilACommitSucceeds) {
  MemoryDatabase database;
  Store writer(database);
  Store reader(database);
  writer.Put(1, 5, Marked(9));
  database.fault = MemoryDatabase::Fault::kRefuses;
  EXPECT_FALSE(writer.Commit().ok());
  EXPECT_EQ(writer.Result(1, 5).attempts_size(), 1);
  EXPECT_EQ(reader.Result(1, 5).attempts_size(), 0);
  database.fault = MemoryDatabase::Fault::kNone;
  EXPECT_EQ(writer.Commit(), OkStatus());
  EXPECT_EQ(reader.Result(1, 5).attempts(0).key(), 9);
}

TEST(Store, ADamagedRecordStopsEveryLaterCommit) {
  MemoryDatabase database;
  Store store(database);
  store.Put(1, 5, Marked(9));
  ASSERT_EQ(store.Commit(), OkStatus());
  Database::Batch damage;
  const auto spoil = [&](std::string_view key, std::string_view) {
    damage.puts[std::string(key)] = "\xff";
    return true;
  };
  ASSERT_EQ(database.Scan("", "", spoil), OkStatus());
  ASSERT_EQ(database.Write(damage), OkStatus());
  store.Result(1, 5);
  store.Put(1, 6, Marked(9));
  EXPECT_TRUE(absl::IsDataLoss(store.Commit()));
}

TEST(Store, ResultsComeInOrderAndErasingAContestSparesItsNeighbours) {
  const Scratch scratch;
  const auto database = OpenRocksDatabase(scratch.path()).value();
  Store store(*database);
  for (const uint64_t contest : {0xfe, 0xff, 0x100}) {
    for (const Index index : {Index{1} << 40, Index{256}, Index{3}}) {
      store.Put(contest, index, Marked(1));
    }
  }
  ASSERT_EQ(store.Commit(), OkStatus());
  store.Put(0xff, 7, Marked(1));
  pb::Contest erased;
  erased.set_id(0xff);
  store.Erase(erased);
  EXPECT_EQ(store.Result(0xff, 3).attempts_size(), 0);
  ASSERT_EQ(store.Commit(), OkStatus());
  EXPECT_THAT(Stored(store, 0xff), IsEmpty());
  EXPECT_THAT(Stored(store, 0xfe), ElementsAre(3, 256, Index{1} << 40));
  EXPECT_THAT(Stored(store, 0x100), ElementsAre(3, 256, Index{1} << 40));
}

TEST(Store, FailuresAreFoundWithoutThePassesAndGoWithTheirContest) {
  MemoryDatabase database;
  Store store(database);
  pb::Contest contest;
  contest.set_id(1);
  contest.set_job(7);
  store.Add(contest, /*lineage=*/5);
  for (Index index = 0; index < 10; ++index) {
    pb::Result result = Marked(1);
    pb::Attempt& attempt = *result.mutable_attempts(0);
    if (index == 2) attempt.mutable_failure()->set_outcome(pb::INAPPLICABLE);
    if (index == 3 || index == 8) attempt.mutable_failure()->set_outcome(pb::TIMEOUT);
    attempt.set_has_artifacts(index == 5);
    store.Put(1, index, result);
  }
  ASSERT_EQ(store.Commit(), OkStatus());
  std::vector<Index> found;
  store.ScanFailures(1, 0,
                     [&](Index index, std::string_view) { return found.emplace_back(index) < 5; });
  EXPECT_THAT(found, ElementsAre(3, 5));

  store.PutJob(7, {});
  store.PutFailureGroups(7, {});
  store.EraseJob(7);
  ASSERT_EQ(store.Commit(), OkStatus());
  std::vector<std::string> left;
  const auto note = [&](std::string_view key, std::string_view) {
    return !left.emplace_back(key).empty();
  };
  ASSERT_EQ(database.Scan("", "", note), OkStatus());
  EXPECT_THAT(left, ElementsAre("n"));
}

TEST(Database, ManyShortLivesLeaveFewTablesAndTheLatestValues) {
  const Scratch scratch;
  for (int life = 0; life < 30; ++life) {
    const auto database = OpenRocksDatabase(scratch.path()).value();
    EXPECT_EQ(database->Get("last").value().value_or("-1"), std::to_string(life - 1));
    EXPECT_FALSE(database->Get(fmt::format("k{}.", life - 2)).value());
    const Database::Batch batch{{fmt::format("k{}.", life - 1)},
                                {{"last", std::to_string(life)}, {fmt::format("k{}.", life), ""}}};
    ASSERT_EQ(database->Write(batch), OkStatus());
  }
  const auto is_table = [](const auto& file) { return file.path().extension() == ".sst"; };
  EXPECT_LE(std::ranges::count_if(std::filesystem::directory_iterator(scratch.path()), is_table),
            8);
}

TEST(Store, ANewerFormatIsRefused) {
  MemoryDatabase database;
  ASSERT_EQ(database.Write({.puts = {{"v", std::string(7, '\0') + '\2'}}}), OkStatus());
  EXPECT_THAT(Message(Store(database).CheckFormat()), testing::HasSubstr("upgrade winnow"));
}

// Times of about 1 to 100 ms that are exact to the picosecond, and a random key. Most heats stop
// after one sample; here, two in five take more.
pb::Result PlausibleHeat(std::mt19937_64& random) {
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const double ns = 1e6 * std::pow(100, between(0, 1));
  Heat heat{.summary = {.count = 1, .min = ns, .median = ns, .mean = ns, .max = ns}};
  if (between(0, 1) < 0.4) {
    heat.summary.count = 2 + random() % 31;
    heat.summary.min *= between(0.99, 1);
    heat.summary.mean *= between(0.995, 1.01);
    heat.summary.max *= between(1.01, 1.1);
    heat.summary.deviation = ns * between(0, 0.02);
  }
  heat.stopped_early = heat.summary.count < kFullBudget;
  heat.reference_ns = 9e5 + 37.123 * (random() % 200);  // Timed again now and then.
  heat.slowdown = between(1, 1.02);
  heat.doubt = between(0, 0.3);
  pb::Result result;
  pb::Attempt& attempt = *result.add_attempts() = ToAttempt(heat, /*full=*/false);
  attempt.set_key(random());
  attempt.set_card(random() % 8);
  attempt.set_host_us(random() % 3'000'000);
  return result;
}

TEST(Store, AMillionCandidatesTakeFiftyBytesEachAtMost) {
  constexpr size_t kCandidates = 1'000'000;
  const Scratch scratch;
  {
    const auto database = OpenRocksDatabase(scratch.path()).value();
    Store store(*database);
    std::mt19937_64 random(1);
    for (size_t stored = 0; stored < kCandidates;) {
      const uint64_t contest = random();
      // Constraints leave gaps between the indices.
      for (Index index = 0, end = stored + 10'000; stored < end;
           index += 1 + random() % 4, ++stored) {
        store.Put(contest, index, PlausibleHeat(random));
      }
      ASSERT_EQ(store.Commit(), OkStatus());
    }
  }
  ASSERT_EQ(OpenRocksDatabase(scratch.path()).value()->Compact(), OkStatus());
  double bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(scratch.path()))
    bytes += file.file_size();
  fmt::print("{:.1f} bytes a candidate\n", bytes / kCandidates);
  EXPECT_LE(bytes / kCandidates, 50);
  EXPECT_GE(bytes / kCandidates, 8) << "that is less than the keys alone";
}

}  // namespace
}  // namespace winnow
