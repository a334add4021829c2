#include "core/gate.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "core/final.h"

namespace winnow {
namespace {

using enum Judgement::Verdict;

Summary Exactly(double ns) { return {.count = 20, .min = ns, .median = ns, .mean = ns, .max = ns}; }

// Measures the same time for as long as the gate asks.
Judgement::Verdict Night(Normal& normal, double ns, bool accept = false, double control_ns = 0) {
  std::vector<Summary> tonight;
  std::vector<double> controls_ns;
  Judgement judgement;
  do {
    tonight.push_back(Exactly(ns));
    if (control_ns > 0) controls_ns.push_back(control_ns);
    judgement = JudgeNight(normal, tonight, kDefaultRegressionThreshold, controls_ns);
  } while (!judgement.settled);
  normal = NormalAfter(normal, judgement, accept);
  return judgement.verdict;
}

Normal Around(double ns, double swing = 0) {
  Normal normal;
  for (int night = 0; night < 20; ++night) {
    normal.times_ns.push_back(ns * (1 + (night % 2 == 0 ? swing : -swing)));
  }
  return NormalAfter(normal, {.time_ns = ns});
}

TEST(Gate, TheFirstNightIsNewAndTheSecondIsComparedWithIt) {
  Normal normal;
  EXPECT_EQ(Night(normal, 100), kNew);
  EXPECT_EQ(Night(normal, 105), kSlower);
  EXPECT_EQ(Night(normal, 101), kSteady);
}

// Takes finals from `times_ns`, round and round, until the gate has had enough.
std::pair<Judgement, size_t> Finals(const Normal& normal, const std::vector<double>& times_ns) {
  for (std::vector<Summary> tonight;;) {
    tonight.push_back(Exactly(times_ns[tonight.size() % times_ns.size()]));
    const Judgement judgement = JudgeNight(normal, tonight);
    if (judgement.settled) return {judgement, tonight.size()};
  }
}

TEST(Gate, ASuspicionCountsOnlyIfItIsRepeated) {
  const Normal normal = Around(100);
  EXPECT_EQ(Finals(normal, {101}).second, 1);
  const Judgement cleared = Finals(normal, {110, 101, 101, 101, 101}).first;
  EXPECT_EQ(cleared.verdict, kCleared);
  EXPECT_EQ(cleared.time_ns, 101);
  const auto [slower, finals] = Finals(normal, {110, 108, 121});
  EXPECT_EQ(slower.verdict, kSlower);
  EXPECT_EQ(slower.time_ns, 113);
  EXPECT_EQ(finals, 3);
}

TEST(Gate, OneLuckyFinalDoesNotClearARegression) {
  EXPECT_EQ(Finals(Around(100), {106, 100, 106, 106, 106, 106, 106, 106}).first.verdict, kSlower);
}

TEST(Gate, AProblemWhoseFinalsHaveDisagreedIsNotJudgedByOne) {
  const auto [moody, finals] = Finals(Around(100), {105, 95});
  EXPECT_EQ(finals, kMostFinalsOfANight);
  EXPECT_NE(moody.verdict, kSlower);
  Normal normal = NormalAfter(Around(100), moody);
  EXPECT_GT(Finals(normal, {100}).second, 3);
  for (int night = 0; night < 30; ++night) Night(normal, 100);
  EXPECT_EQ(Finals(normal, {100}).second, 1);
}

TEST(Gate, AControlExcusesOnlyWhatItShares) {
  Normal usual;
  for (int night = 0; night < 10; ++night) Night(usual, 100, false, 300);
  const auto verdict = [&](double ns, double control_ns) {
    Normal normal = usual;
    return Night(normal, ns, false, control_ns);
  };
  EXPECT_EQ(verdict(120, 360), kSteady);
  EXPECT_EQ(verdict(120, 300), kSlower);
  EXPECT_EQ(verdict(126, 360), kSlower);
  EXPECT_EQ(verdict(105, 360), kSlower);
  EXPECT_EQ(verdict(100, 200), kSteady);
  // Neither a slow card nor a fast one becomes what is usual.
  for (const double pace : {1.2, 0.8}) {
    Normal normal = usual;
    for (int night = 0; night < 40; ++night)
      ASSERT_EQ(Night(normal, 100 * pace, false, 300 * pace), kSteady);
    EXPECT_EQ(Night(normal, 100, false, 300), kSteady);
    EXPECT_EQ(Night(normal, 105, false, 300), kSlower);
  }
}

TEST(Gate, ANoisyProblemIsAllowedMore) {
  Normal quiet = Around(100);
  Normal noisy = Around(100, 0.02);
  EXPECT_EQ(Night(quiet, 106), kSlower);
  EXPECT_EQ(Night(noisy, 106), kSteady);
  EXPECT_EQ(Night(noisy, 130), kSlower);
}

TEST(Gate, ARegressionFailsEveryNightUntilItIsAccepted) {
  Normal normal = Around(100);
  for (int night = 0; night < 100; ++night) ASSERT_EQ(Night(normal, 105), kSlower);
  Night(normal, 105, /*accept=*/true);
  for (int night = 0; night < 20; ++night) ASSERT_EQ(Night(normal, 105), kSteady);
  EXPECT_EQ(Night(normal, 110), kSlower);
}

TEST(Gate, SmallStepsAddUp) {
  Normal normal = Around(100);
  double ns = 100;
  while (Night(normal, ns) != kSlower && ns < 200) ns *= 1.001;
  EXPECT_LT(ns, 105);
}

TEST(Gate, AnImprovementIsDefendedOnceItHasLasted) {
  Normal lucky = Around(100);
  EXPECT_EQ(Night(lucky, 80), kFaster);
  EXPECT_EQ(Night(lucky, 100), kSteady);
  Normal improved = Around(100);
  for (int night = 0; night < 3; ++night) Night(improved, 80);
  EXPECT_EQ(Night(improved, 100), kSlower);
}

// Config 0 is a process, after which the others start slow. Config 3 is wrong.
class ColdCard : public Card {
 public:
  bool Time(Index config, int count, std::vector<double>& samples_ns) override {
    turns.push_back(config);
    for (int i = 0; i < count; ++i) {
      const double ns = 1e5 * static_cast<double>(config + 1) * (config != 0 && cold_ > 0 ? 3 : 1);
      cold_ = config == 0 ? 10 : cold_ - 1;
      samples_ns.push_back(ns);
      spent_ += Duration(static_cast<int64_t>(config == 0 ? 3e8 : ns));
    }
    return true;
  }
  Duration spent() const override { return spent_; }
  Verdict Verify(Index config) override { return config == 3 ? Verdict::kFailed : Verdict::kRight; }

  std::vector<Index> turns;

 private:
  int cold_ = 0;
  Duration spent_{0};
};

TEST(BenchFinal, TakesTurnsWarmsEachUpAndVerifiesAll) {
  ColdCard card;
  const Final final = RunBenchFinal(card, std::vector<Index>{0, 1, 2, 3});
  std::map<Index, double> slowest_ns;
  for (const Finalist& place : final.places) {
    slowest_ns[place.index] = place.summary.max;
    EXPECT_TRUE(place.verified);
  }
  EXPECT_EQ(slowest_ns, (std::map<Index, double>{{0, 1e5}, {1, 2e5}, {2, 3e5}}));
  const auto last_round = std::span(card.turns).last(4);
  EXPECT_TRUE(std::ranges::is_permutation(last_round, std::vector<Index>{0, 1, 2, 3}));
}

}  // namespace
}  // namespace winnow
