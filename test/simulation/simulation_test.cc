// WINNOW_SEEDS says how many seeds to run under faults, and WINNOW_FIRST_SEED from which.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "test/simulation/scenario.h"

namespace winnow {
namespace {

using testing::HasSubstr;

uint64_t Setting(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoull(text);
}

// The invariants that the first few failing seeds break, a line each.
template <typename Disk = MemoryDatabase>
std::string Search(Scenario scenario, uint64_t seeds) {
  std::string broken;
  for (int failures = 0; seeds > 0 && failures < 10; --seeds, ++scenario.seed) {
    Disk database;
    if (const Status status = Simulate(scenario, database); !status.ok()) {
      broken += Message(status) + "\n";
      ++failures;
    }
  }
  return broken;
}

TEST(Simulation, AQuietRunFindsTheTrueWinners) { EXPECT_EQ(Search({.faults = false}, 100), ""); }

TEST(Simulation, FaultsLoseNothingAndChangeNoWinner) {
  EXPECT_EQ(Search({.seed = Setting("WINNOW_FIRST_SEED", 0)}, Setting("WINNOW_SEEDS", 500)), "");
}

// In these, a lost final comes back after another has been called, with one more finalist.
TEST(Simulation, AFinalThatIsOutOfDateDecidesNothing) {
  for (const uint64_t seed : {28221, 67506}) EXPECT_EQ(Search({.seed = seed}, 1), "");
}

TEST(Simulation, ASeedRepeatsExactly) {
  const auto contents = [](uint64_t seed) {
    MemoryDatabase database;
    std::string all = Message(Simulate({.seed = seed}, database));
    const Status scanned = database.Scan("", "", [&](std::string_view key, std::string_view value) {
      all.append(key).append(value);
      return true;
    });
    return all + Message(scanned);
  };
  for (uint64_t seed = 0; seed < 20; ++seed) EXPECT_TRUE(contents(seed) == contents(seed)) << seed;
  EXPECT_TRUE(contents(0) != contents(1));
}

// Acknowledges each write while only the one before it is synced.
class LateSync : public MemoryDatabase {
 public:
  Status Write(const Batch& batch) override {
    synced_ = records_;
    return MemoryDatabase::Write(batch);
  }
  void PowerOff() override {
    records_ = synced_;
    ++version_;
  }

 private:
  decltype(records_) synced_;
};

TEST(PlantedBug, AcknowledgingBeforeTheSyncIsCaught) {
  EXPECT_THAT(Search<LateSync>({}, 200), HasSubstr("an acknowledged entry is not on disk"));
}

TEST(PlantedBug, CountingARepeatedDeliveryAsNewIsCaught) {
  std::map<uint64_t, uint64_t> sent;  // By origin.
  const auto renumber = [&](pb::FromWorker& message) {
    if (!message.has_delivery()) return;
    uint64_t& count = sent[message.delivery().origin()];
    message.mutable_delivery()->set_first(count + 1);
    count += message.delivery().entries_size();
  };
  EXPECT_THAT(Search({.tamper = renumber}, 200), HasSubstr("recorded twice"));
}

TEST(PlantedBug, HoldingALeaseThatNeverEndsIsCaught) {
  const auto claim_another = [](pb::FromWorker& message) {
    if (!message.has_hello() || message.hello().held().empty()) return;
    pb::Lease& lease = *message.mutable_hello()->mutable_held(0);
    lease.set_id(~lease.id());
  };
  EXPECT_THAT(Search({.tamper = claim_another}, 200), HasSubstr("it never ends"));
}

}  // namespace
}  // namespace winnow
