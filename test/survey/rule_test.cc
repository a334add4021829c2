#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "backends/rocmlir/costs.h"
#include "backends/rocmlir/perf_config.h"
#include "backends/rocmlir/reading.h"
#include "core/survey.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using rocmlir::ParseReading;
using testing::DoubleEq;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

Survey::Entry Rough(Index index, double ns, bool plain = false) {
  return {.index = index, .summary = {1, ns, ns, ns, ns}, .rough = true, .plain = plain};
}

Survey::Entry Full(Index index, double ns, double first_ns) {
  return {.index = index, .summary = {99, ns, ns, ns, ns}, .first_ns = first_ns};
}

Survey Of(double verified_within, const std::vector<Survey::Entry>& entries) {
  Survey survey(verified_within);
  for (const Survey::Entry& entry : entries) survey.Add(entry);
  return survey;
}

TEST(Survey, ALoneSampleGetsTheBenefitOfTheDoubt) {
  const Survey survey = Of(0, {Rough(0, 100), Rough(1, 105), Rough(2, 125), Rough(3, 135)});
  EXPECT_THAT(survey.unsure(), ElementsAre(0, 1, 2));
  EXPECT_THAT(survey.unchecked(false), IsEmpty());
  EXPECT_THAT(survey.unchecked(true), ElementsAre(0));
}

TEST(Survey, AShortBudgetThatReadsHighDismissesNothingNear) {
  EXPECT_THAT(Of(0, {Full(0, 100, 200), Full(1, 101, 202), Rough(2, 210), Rough(3, 300)}).unsure(),
              ElementsAre(2));
  EXPECT_THAT(Of(0, {Full(0, 100, 100), Full(1, 101, 101), Rough(2, 210)}).unsure(), IsEmpty());
}

TEST(Survey, OnAPlateauAllAreTimedAgainOnlyIfAllMatter) {
  std::vector<Survey::Entry> plateau;
  for (Index index = 0; index < 1000; ++index) plateau.push_back(Rough(index, 1e5 + index));
  EXPECT_THAT(Of(0, plateau).unsure(), SizeIs(32));
  EXPECT_THAT(Of(1.1, plateau).unsure(), SizeIs(1000));
}

TEST(Survey, PlainConfigsAreAlsoJudgedAmongThemselves) {
  const std::vector entries = {Full(0, 100, 100), Full(1, 101, 101), Rough(2, 500, true),
                               Rough(3, 900, true), Rough(4, 500)};
  EXPECT_THAT(Of(0, entries).unsure(), IsEmpty());
  EXPECT_THAT(Of(1.1, entries).unsure(), ElementsAre(2));
  EXPECT_THAT(Of(1.1, entries).unchecked(false), ElementsAre(0, 1, 2));
}

// Two stints of 100 configs, of which the first ran from 1,000 up and the second from `second_ns`.
std::vector<Survey::Entry> TwoStints(double second_ns) {
  std::vector<Survey::Entry> entries;
  for (Index index = 0; index < 200; ++index) {
    entries.push_back(Rough(index, (index < 100 ? 1000 : second_ns) * (1 + index % 100 / 10.0)));
    entries.back().stint = index / 100;
  }
  return entries;
}

// Gives the full budget until the survey is sure, and returns who got it.
std::vector<Index> Settle(std::vector<Survey::Entry>& entries,
                          const std::function<double(Index)>& time_ns) {
  std::vector<Index> timed;
  for (std::vector<Index> unsure; !(unsure = Of(0, entries).unsure()).empty();) {
    for (const Index index : unsure) {
      Survey::Entry& entry = entries[index];
      const double ns = time_ns(index);
      if (entry.rough) entry.first_ns = entry.summary.median;
      entry.redone = !std::exchange(entry.rough, false);
      entry.summary = {99, ns, ns, ns, ns};
      timed.push_back(index);
    }
  }
  return timed;
}

TEST(Survey, AStintOnASlowCardOrInASlowSpellHidesNothing) {
  // The second stint's are really the fastest, and read half as slow again.
  std::vector entries = TwoStints(1350);
  const auto truth = [](Index index) {
    return (index < 100 ? 1000 : 900) * (1 + index % 100 / 10.0);
  };
  std::vector short_stints = entries;
  for (Survey::Entry& entry : short_stints)
    entry.card = std::exchange(entry.stint, entry.index / 4);
  EXPECT_THAT(Settle(entries, truth), testing::IsSupersetOf({100, 101}));
  EXPECT_THAT(Settle(short_stints, truth), testing::IsSupersetOf({100, 101}));
}

TEST(Survey, AStintThatIsReallySlowCostsOneFullBudgetAndAHopelessOneNone) {
  for (const auto& [second_ns, probes] : {std::pair(1350.0, 1), std::pair(2000.0, 0)}) {
    std::vector entries = TwoStints(second_ns);
    const std::vector timed =
        Settle(entries, [&](Index index) { return entries[index].summary.median; });
    EXPECT_EQ(std::ranges::count_if(timed, [](Index index) { return index >= 100; }), probes);
  }
}

TEST(Survey, AFullBudgetInASlowSpellIsRedoneOnce) {
  std::vector entries = {Rough(0, 100), Rough(1, 104), Rough(2, 105)};
  const auto lasting = [](Index index) { return index == 0 ? 130 : 104.5; };
  EXPECT_THAT(Settle(entries, lasting), ElementsAre(0, 1, 2, 0));
}

TEST(Survey, AllOfAPlateauIsVerified) {
  std::vector<Survey::Entry> plateau;
  plateau.reserve(1000);
  for (Index index = 0; index < 1000; ++index) plateau.push_back(Rough(index, 1e5 + index));
  EXPECT_THAT(Of(1.1, plateau).unchecked(false), SizeIs(1000));
}

TEST(Reading, SamplesAreTakenInWhicheverUnitAgreesWithTheResult) {
  for (const char* line : {"v4:1,2\t[1.252000e-02,1.248000e-02,1.244000e-02]\t1.248000e+04",
                           "v4:1,2\t[12520,12480,12440]\t{\"min\":1}\t12480.0\r"}) {
    EXPECT_EQ(ParseReading(line)->config, "v4:1,2");
    EXPECT_THAT(ParseReading(line)->samples_ns,
                ElementsAre(DoubleEq(12520), DoubleEq(12480), DoubleEq(12440)));
  }
}

TEST(Reading, TheResultStandsInForSamplesThatCannotBeUsed) {
  for (const char* line : {"a\t5e3", "a\t{\"total_cpu_time\":1,\"iterations\":31}\t5e3",
                           "a\t[7,8]\t5e3", "a\t[]\t5e3", "a\t[0.005,x]\t5e3"}) {
    EXPECT_THAT(ParseReading(line)->samples_ns, ElementsAre(5000)) << line;
  }
}

TEST(Reading, OnlyAPositiveTimeOrNotApplicableIsAResult) {
  EXPECT_THAT(ParseReading("a\tN/A")->samples_ns, IsEmpty());
  for (const char* line : {"", "a", "a\t", "\t5", "a\t0", "a\t-1", "a\tnan", "a\tinf", "a\t5e"}) {
    EXPECT_FALSE(ParseReading(line)) << line;
  }
}

TEST(PerfConfig, TheSplitFactorIsFoundInEachFormat) {
  for (const std::string_view form :
       {"v4:64,64,8,32,32,16,8,{},1,2,0,0,1,1", "v3:64,64,8,32,32,8,{},1,2,1,1",
        "v2:128,128,8,32,16,4,{},1,0", "attn:v3:64,64,32,16,32,32,16,4,{},1,2,0,1",
        "gemm:v1:64,64,32,2,2,4,16,{},2,0,0", "gemm:kpack=2,splitKFactor={},numStages=2"}) {
    EXPECT_FALSE(rocmlir::UsesSplitK(fmt::format(fmt::runtime(form), 1))) << form;
    EXPECT_TRUE(rocmlir::UsesSplitK(fmt::format(fmt::runtime(form), 12))) << form;
  }
  EXPECT_FALSE(rocmlir::UsesSplitK("64,64,8,16,64,8,2,2"));
  EXPECT_FALSE(rocmlir::UsesSplitK("attn:v1:64,64,64,64,32,32,16,2"));
}

TEST(Costs, TheWholeSpaceIsTimedWhenThatCostsLessThanAProcessForEach) {
  rocmlir::Costs costs(/*threads=*/32, 125ms);
  costs.AddSingle(2s);
  costs.AddSpace(40ms);
  EXPECT_FALSE(costs.PrefersSpace(150, 10'000, /*thorough=*/false));
  EXPECT_TRUE(costs.PrefersSpace(250, 10'000, /*thorough=*/false));
  EXPECT_FALSE(costs.PrefersSpace(550, 10'000, /*thorough=*/true));
  EXPECT_TRUE(costs.PrefersSpace(650, 10'000, /*thorough=*/true));
  EXPECT_TRUE(costs.PrefersOneLook(100));
  EXPECT_FALSE(costs.PrefersOneLook(110));
}

}  // namespace
}  // namespace winnow
