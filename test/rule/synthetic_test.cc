// The rule on seeded spaces whose true times are known. docs/timing.md quotes what this prints.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "test/rule/simulated_card.h"

namespace winnow {
namespace {

constexpr int kRuns = 100;
constexpr Index kSize = 600;
constexpr double kBestNs = 1e6;

struct Scenario {
  std::string name;
  double noise = 0.01;
  double warm_up = 0;
  double outlier_rate = 0;
  bool ramp = false;
  bool throttling = false;
  int cards = 1;
  bool plateau = false;
};

void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.name; }

// A few configs are within 10% of the best and most are several times slower; or, on a plateau,
// all are within 10%.
std::vector<double> Times(const Scenario& scenario, std::mt19937_64& random) {
  std::uniform_real_distribution<> uniform;
  std::vector<double> times_ns = {kBestNs};
  while (times_ns.size() < kSize) {
    const double draw = uniform(random);
    times_ns.push_back(kBestNs *
                       (scenario.plateau ? 1 + 0.1 * std::sqrt(draw) : std::pow(10, draw)));
  }
  std::ranges::shuffle(times_ns, random);
  return times_ns;
}

// The clock's course is laid over `span_ns`, so that each method meets all of it.
std::deque<SimulatedCard> Cards(const Scenario& scenario, const std::vector<double>& times_ns,
                                double span_ns, std::mt19937_64& random) {
  std::deque<SimulatedCard> cards;
  for (int i = 0; i < scenario.cards; ++i) {
    SimulatedCard& card = cards.emplace_back(times_ns, random());
    card.noise = scenario.noise;
    card.warm_up = scenario.warm_up;
    card.outlier_rate = scenario.outlier_rate;
    const double phase = std::uniform_real_distribution<>()(random);
    card.pace = [=](double ns) {
      const double progress = ns * scenario.cards / span_ns;
      const bool throttled = scenario.throttling && std::fmod(3 * progress + phase, 1) < 0.3;
      return (i % 2 == 0 ? 1 : 1.05) * (throttled ? 1.2 : 1) *
             (scenario.ramp ? 1 + 0.3 * std::exp(-5 * progress) : 1);
    };
  }
  return cards;
}

Index BestSingleMedian(std::deque<SimulatedCard> cards) {
  std::vector<double> medians;
  for (Index config = 0; config < kSize; ++config) {
    std::vector<double> samples_ns;
    cards[config % cards.size()].Time(config, 32, samples_ns);
    medians.push_back(Median(samples_ns));
  }
  return std::ranges::min_element(medians) - medians.begin();
}

class Synthetic : public testing::TestWithParam<Scenario> {};

TEST_P(Synthetic, WinnerIsWithinOnePercent) {
  const Scenario& scenario = GetParam();
  int hits = 0;
  int median_hits = 0;
  double cost = 0;
  std::string missed;
  for (int seed = 0; seed < kRuns; ++seed) {
    std::mt19937_64 random(seed);
    const std::vector<double> times_ns = Times(scenario, random);
    const double floor_ns =
        (1 + scenario.warm_up) * std::accumulate(times_ns.begin(), times_ns.end(), 0.0);
    std::deque<SimulatedCard> cards = Cards(scenario, times_ns, 1.5 * floor_ns, random);
    std::vector<TestCard*> pointers;
    for (SimulatedCard& card : cards) pointers.push_back(&card);
    const Tuning tuning = Tune(pointers, kSize, seed);
    const Index winner = tuning.final.places.at(0).index;
    if (times_ns[winner] <= 1.01 * kBestNs) {
      ++hits;
    } else {
      missed += fmt::format(" {}", seed);
    }
    for (const SimulatedCard& card : cards) cost += card.spent().count() / floor_ns / kRuns;

    const double full_ns = 32 * floor_ns / (1 + scenario.warm_up);
    median_hits +=
        times_ns[BestSingleMedian(Cards(scenario, times_ns, full_ns, random))] <= 1.01 * kBestNs;
  }
  fmt::print("{}: within 1% in {} of {} at {:.2f} times the floor; best single median in {}\n",
             scenario.name, hits, kRuns, cost, median_hits);
  EXPECT_GE(hits * 100, 99 * kRuns) << "seeds" << missed;
}

INSTANTIATE_TEST_SUITE_P(, Synthetic,
                         testing::Values(Scenario{.name = "noise"},
                                         Scenario{.name = "warm_up", .warm_up = 3},
                                         Scenario{.name = "clock_ramp", .ramp = true},
                                         Scenario{.name = "throttling", .throttling = true},
                                         Scenario{.name = "heavy_tails", .outlier_rate = 0.1},
                                         Scenario{.name = "unequal_cards", .cards = 4},
                                         Scenario{.name = "plateau", .plateau = true},
                                         Scenario{.name = "all_disturbances",
                                                  .warm_up = 0.5,
                                                  .outlier_rate = 0.1,
                                                  .ramp = true,
                                                  .throttling = true,
                                                  .cards = 4}),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace winnow
