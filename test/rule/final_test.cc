#include "core/final.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "test/rule/simulated_card.h"

namespace winnow {
namespace {

using testing::ElementsAre;

const std::vector<Index> kEight = {0, 1, 2, 3, 4, 5, 6, 7};

std::vector<Index> Order(const Final& final) {
  std::vector<Index> order;
  for (const Finalist& place : final.places) order.push_back(place.index);
  return order;
}

TEST(Final, NeitherOrderNorADriftingClockChoosesTheWinner) {
  for (const double drift : {-1e-9, 1e-9}) {
    std::vector<Index> finalists = {0, 1, 2};
    do {
      SimulatedCard card({1.03e6, 1e6, 1.015e6}, 1);
      card.pace = [&](double ns) { return std::exp(drift * ns); };
      const Final final = RunFinal(card, finalists);
      EXPECT_THAT(Order(final), ElementsAre(1, 2, 0));
      EXPECT_FALSE(final.places[1].tied);
    } while (std::ranges::next_permutation(finalists).found);
  }
}

TEST(Final, WarmUpIsLeftOut) {
  SimulatedCard card({1e6, 1.1e6}, 1);
  card.pace = [](double ns) { return 1 + 3 * std::exp(-ns / 15e6); };
  EXPECT_LT(RunFinal(card, {{0, 1}}).places.at(0).summary.max, 1.03e6);
}

TEST(Final, TheIntervalHoldsTheTrueMargin) {
  int held = 0;
  for (int seed = 0; seed < 400; ++seed) {
    SimulatedCard card({1e6, 1.03e6}, seed);
    card.noise = 0.01;
    card.outlier_rate = 0.05;
    const Final final = RunFinal(card, {{0, 1}});
    held += final.margin_low <= 0.03 && 0.03 <= final.margin_high;
  }
  fmt::print("the interval held the margin in {} of 400\n", held);
  EXPECT_GE(held, 372);
}

TEST(Final, ATieIsCalledOneAndGoesToTheLowestIndex) {
  int ties = 0;
  for (int seed = 0; seed < 100; ++seed) {
    SimulatedCard card({1.0005e6, 1e6}, seed);
    const Final final = RunFinal(card, {{1, 0}});
    ties += final.places.at(0).index == 0 && !final.places[0].tied && final.places.at(1).tied;
  }
  EXPECT_GE(ties, 90);
}

TEST(Final, AWrongOrCrashingFinalistGivesWayToTheNext) {
  SimulatedCard card({1e6, 1.1e6, 1.2e6, 1.3e6, 1.4e6}, 1);
  card.wrong = {0, 3};
  card.crashes = [&](Index config) { return config == 1 && card.spent().count() > 50e6; };
  const Final final = RunFinal(card, {{0, 1, 2, 3, 4}});
  EXPECT_THAT(Order(final), ElementsAre(2, 4));
  EXPECT_TRUE(final.places.at(0).verified);
  EXPECT_NEAR(final.margin, 1.4 / 1.2 - 1, 0.01);
}

TEST(Final, MayHaveOnePlaceOrNone) {
  SimulatedCard card({1e6, 2e6}, 1);
  card.wrong = {0};
  EXPECT_THAT(Order(RunFinal(card, {})), ElementsAre());
  EXPECT_THAT(Order(RunFinal(card, {{0}})), ElementsAre());
  const Final alone = RunFinal(card, {{1}});
  EXPECT_THAT(Order(alone), ElementsAre(1));
  EXPECT_EQ(alone.margin_high, 0);
}

TEST(Final, EffortFollowsWhatASampleCosts) {
  struct Limit {
    double overhead_ns;
    int samples_each;
    double seconds;
  };
  for (const Limit limit : {Limit{40e3, 400, 0.15}, Limit{10e6, 30, 2.5}, Limit{1e9, 7, 57}}) {
    SimulatedCard card(std::vector<double>(8, 5e3), 1);
    card.noise = 0.03;
    card.overhead_ns = limit.overhead_ns;
    RunFinal(card, kEight);
    EXPECT_LE(card.samples_taken, 8 * limit.samples_each) << limit.overhead_ns;
    EXPECT_LE(Seconds(card.spent()), limit.seconds) << limit.overhead_ns;
  }
}

// Has only so many samples of each config, as a recording does.
class ShortCard : public TestCard {
 public:
  explicit ShortCard(int samples) : left_(2, samples) {}

 private:
  bool Sample(Index config, int count, std::vector<double>& samples_ns) override {
    for (; count > 0 && left_[config] > 0; --count, --left_[config]) {
      samples_ns.push_back(config == 0 ? 1100 : 1000);
    }
    return true;
  }

  std::vector<int> left_;
};

TEST(Final, TooFewRecordedSamplesGiveAWinnerButNoInterval) {
  ShortCard one(1);
  const Final unsure = RunFinal(one, {{0, 1}});
  EXPECT_THAT(Order(unsure), ElementsAre(1, 0));
  EXPECT_EQ(unsure.margin_high, INFINITY);
  ShortCard enough(32);
  EXPECT_NEAR(RunFinal(enough, {{0, 1}}).margin_high, 0.1, 1e-9);
}

}  // namespace
}  // namespace winnow
