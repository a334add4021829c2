#include "core/heats.h"

#include <gmock/gmock.h>

#include <numeric>

#include "core/shortlist.h"
#include "proto/measurement.h"
#include "test/rule/simulated_card.h"

namespace winnow {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

// Config 0 takes a millisecond, and each next one is slower by `step` of that.
SimulatedCard Ladder(Index size, double step) {
  std::vector<double> times_ns;
  for (Index config = 0; config < size; ++config) times_ns.push_back(1e6 * (1 + step * config));
  return {times_ns, 1};
}

Heat RunOne(Heats& heats, Index config) { return heats.Run(config, false).heats.at(0); }

TEST(Heats, AHopelessConfigGetsOneSampleUnlessItIsThorough) {
  SimulatedCard card = Ladder(3, 20);
  Heats heats(card, true);
  EXPECT_TRUE(RunOne(heats, 0).verified);
  const Heat stopped = RunOne(heats, 1);
  EXPECT_EQ(stopped.summary.count, 1);
  EXPECT_TRUE(stopped.stopped_early);
  EXPECT_NEAR(stopped.reference_ns, 1e6, 1e4);
  const Heat thorough = heats.Run(2, true).heats.at(0);
  EXPECT_EQ(thorough.summary.count, kFullBudget);
  EXPECT_FALSE(thorough.stopped_early);
  EXPECT_THAT(heats.held(), ElementsAre(0));
}

TEST(Heats, OnlyTheFullBudgetIsNoEarlyStop) {
  for (const bool early_stop : {false, true}) {
    SimulatedCard card = Ladder(200, 0.002);
    int stops = 0;
    for (const auto& [config, heat] : Tune({&card}, 200, 1, early_stop).heats) {
      EXPECT_EQ(heat.stopped_early(), heat.summary().count() < kFullBudget);
      stops += heat.stopped_early();
    }
    EXPECT_EQ(stops > 0, early_stop);
  }
}

TEST(Heats, AWrongConfigIsNeverTheReference) {
  SimulatedCard card = Ladder(3, 20);
  card.wrong = {0};
  Heats heats(card, true);
  RunOne(heats, 2);
  EXPECT_THAT(heats.Run(0, false).heats, IsEmpty());
  EXPECT_THAT(heats.held(), ElementsAre(2));
  EXPECT_FALSE(RunOne(heats, 1).stopped_early);
}

TEST(Heats, ASuggestedLeaderIsTimedOnThisCardAndGetsNoHeat) {
  SimulatedCard card = Ladder(2, 20);
  card.pace = [](double) { return 1.05; };
  Heats heats(card, true);
  heats.Suggest(0);
  EXPECT_THAT(heats.held(), ElementsAre(0));
  const HeatReport report = heats.Run(1, false);
  ASSERT_EQ(report.heats.size(), 1);
  EXPECT_EQ(report.heats[0].index, 1);
  EXPECT_NEAR(report.heats[0].reference_ns, 1.05e6, 1e4);
}

TEST(Heats, WhatWasMeasuredDuringADriftIsRedoneIfItCouldMatter) {
  SimulatedCard card({1e6, 0.9e6, 30e6}, 1);
  double pace = 1;
  card.pace = [&](double) { return pace; };
  Heats heats(card, true);
  RunOne(heats, 0);
  EXPECT_THAT(heats.Close().redo, IsEmpty());
  pace = 1.5;
  RunOne(heats, 1);
  RunOne(heats, 2);
  EXPECT_THAT(heats.Close().redo, ElementsAre(1));
  const Heat again = RunOne(heats, 1);
  EXPECT_NEAR(again.slowdown, 1.5, 0.02);
  EXPECT_THAT(heats.held(), ElementsAre(1));
}

TEST(Heats, ACardThatNeverSettlesCausesTwoRedosOfAConfig) {
  SimulatedCard card = Ladder(2, 0.01);
  double pace = 1;
  card.pace = [&](double) { return pace; };
  Heats heats(card, true);
  RunOne(heats, 0);
  heats.Close();
  int redos = 0;
  for (int i = 0; i < 6; ++i) {
    RunOne(heats, 1);
    pace *= 1.2;
    redos += std::ranges::count(heats.Close().redo, 1);
  }
  EXPECT_EQ(redos, 2);
}

TEST(Heats, AQuietPlateauCostsLittleMoreThanOneLaunchEach) {
  SimulatedCard card = Ladder(5000, 0.1 / 5000);
  for (double& time_ns : card.times_ns) time_ns *= 50;
  card.noise = 0.002;
  const Tuning tuning = Tune({&card}, 5000, 1);
  EXPECT_LT(card.samples_taken, 1.5 * 5000);
  EXPECT_LT(card.times_ns[tuning.final.places.at(0).index], 1.01 * 50e6);
}

TEST(Heats, TimesOnAPlateauSurviveWarmUpAndOutliers) {
  SimulatedCard card = Ladder(3000, 0.1 / 3000);
  for (double& time_ns : card.times_ns) time_ns /= 10;
  card.noise = 0.01;
  card.warm_up = 0.2;
  card.outlier_rate = 0.02;
  int inaccurate = 0;
  for (const auto& [config, heat] : Tune({&card}, 3000, 1).heats) {
    inaccurate += std::abs(FromProto(heat.summary()).median / card.times_ns[config] - 1) > 0.03;
  }
  // Some of these outliers are ten times the sample, and some come twice in a row.
  EXPECT_LE(inaccurate, 10);
}

TEST(Heats, APlateauOnACardThatStartsFastIsCheapAndAccurate) {
  SimulatedCard card = Ladder(4000, 0.1 / 4000);
  for (double& time_ns : card.times_ns) time_ns *= 50;
  card.noise = 0.003;
  card.warm_up = -0.12;
  const Tuning tuning = Tune({&card}, 4000, 1);
  EXPECT_LT(card.samples_taken, 1.5 * 4000);
  EXPECT_LT(card.times_ns[tuning.final.places.at(0).index], 1.01 * 50e6);
  for (const auto& [config, heat] : tuning.heats) {
    EXPECT_NEAR(FromProto(heat.summary()).median / card.times_ns[config], 1, 0.03) << config;
  }
}

TEST(Heats, VeryExpensiveSamplesAreFew) {
  SimulatedCard card = Ladder(1, 0);
  card.overhead_ns = 5e9;
  Heats heats(card, true);
  EXPECT_EQ(RunOne(heats, 0).summary.count, 7);
}

TEST(Shortlist, StopsAgainstAReferenceThatLaterFailsAreReopened) {
  SimulatedCard card({0.1e6, 1e6, 1.05e6, 2e6}, 1);
  Heats heats(card, true);
  Shortlist with_reference;
  Shortlist without;
  for (Index config = 0; config < 4; ++config) {
    const Shortlist::Entry entry = ToEntry(config, ToAttempt(RunOne(heats, config), false));
    with_reference.Add(entry);
    if (config > 0) without.Add(entry);
  }
  EXPECT_THAT(with_reference.reopen(), IsEmpty());
  EXPECT_THAT(without.reopen(), testing::IsSupersetOf({1, 2}));
  EXPECT_THAT(without.reopen(), testing::Not(Contains(3)));
}

TEST(Shortlist, AReferenceThatCrashesMidwayCostsOnlyItself) {
  SimulatedCard card = Ladder(400, 0.02);
  card.times_ns[0] = 0.1e6;
  int calls = 0;
  card.crashes = [&](Index config) { return config == 0 && ++calls > 15; };
  EXPECT_EQ(Tune({&card}, 400, 1).final.places.at(0).index, 1);
  EXPECT_THAT(card.failed, ElementsAre(0));
}

Shortlist::Entry Timed(Index index, double ns, double reference_ns, uint32_t card) {
  return {.index = index, .summary = Summarize({{ns}}), .reference_ns = reference_ns, .card = card};
}

TEST(Shortlist, ASlowCardOrMomentDoesNotHideTheBest) {
  Shortlist shortlist;
  for (Index index = 0; index < 100; ++index) shortlist.Add(Timed(index, 101, 100, 0));
  shortlist.Add(Timed(100, 105, 105, 1));
  Shortlist::Entry throttled = Timed(101, 130, 130, 0);
  throttled.slowdown = 1.3;
  shortlist.Add(throttled);
  EXPECT_THAT(shortlist.finalists(),
              testing::AllOf(Contains(100), Contains(101), testing::SizeIs(8)));
}

TEST(Shortlist, KeepsARunnerUpHoweverSlow) {
  Shortlist shortlist;
  EXPECT_THAT(shortlist.finalists(), IsEmpty());
  EXPECT_THAT(shortlist.reopen(), IsEmpty());
  for (const Index index : {3, 1, 2}) shortlist.Add(Timed(index, 100.0 * index, 100, 0));
  EXPECT_THAT(shortlist.finalists(), ElementsAre(1, 2));
}

}  // namespace
}  // namespace winnow
