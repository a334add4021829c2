// The rule and the search on recordings of real GPUs. docs/timing.md quotes what this prints.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <numeric>
#include <random>

#include "core/heats.h"
#include "core/search.h"
#include "proto/measurement.h"
#include "test/rule/opened_recording.h"

namespace winnow {
namespace {

constexpr double kFailed = INFINITY;

struct Recorded {
  explicit Recorded(const Path& path) : name(path.stem().stem()), opened(path) {
    for (Index config = 0; config < opened.space().size(); ++config) {
      samples_ns.push_back(opened.Samples(config));
      medians_ns.push_back(samples_ns.back().empty() ? kFailed : Median(samples_ns.back()));
      if (!samples_ns.back().empty()) floor_ns += samples_ns.back().front();
    }
    best_ns = std::ranges::min(medians_ns);
  }

  std::string name;
  OpenedRecording opened;
  std::vector<std::vector<double>> samples_ns;
  std::vector<double> medians_ns;
  double floor_ns = 0;
  double best_ns = 0;
};

// Plays samples as the replay backend's trials do.
class RecordedCard : public TestCard {
 public:
  explicit RecordedCard(const Recorded& recorded)
      : recorded_(recorded), used_(recorded.samples_ns.size()) {}
  void Release(Index config) override { used_[config] = 0; }

 private:
  bool Sample(Index config, int count, std::vector<double>& samples_ns) override {
    const std::vector<double>& all = recorded_.samples_ns[config];
    for (; count > 0 && used_[config] < all.size(); --count)
      samples_ns.push_back(all[used_[config]++]);
    return !all.empty();
  }

  const Recorded& recorded_;
  std::vector<size_t> used_;
};

class Recordings : public testing::Test {
 protected:
  void SetUp() override {
    if (!recordings.empty()) return;
    const char* named = std::getenv("WINNOW_RECORDINGS");
    const Path folder = named != nullptr ? named : "../shared/data/recorded-spaces";
    if (!exists(folder)) GTEST_SKIP() << "set WINNOW_RECORDINGS to a folder of .json.gz recordings";
    std::set<Path> paths;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.path().extension() == ".gz") paths.insert(entry.path());
    }
    for (const Path& path : paths) recordings.emplace_back(path);
    ASSERT_FALSE(recordings.empty());
  }

  static inline std::deque<Recorded> recordings;
};

// Another day on the same GPU: each sample is drawn from those recorded for its config.
class ResampledCard : public TestCard {
 public:
  ResampledCard(const Recorded& recorded, uint64_t seed) : recorded_(recorded), random_(seed) {}

  std::map<Index, double> scales;

 private:
  bool Sample(Index config, int count, std::vector<double>& samples_ns) override {
    const std::vector<double>& all = recorded_.samples_ns[config];
    const double scale = scales.contains(config) ? scales[config] : 1;
    for (; count > 0 && !all.empty(); --count) {
      samples_ns.push_back(scale * all[random_() % all.size()]);
    }
    return !all.empty();
  }

  const Recorded& recorded_;
  std::mt19937_64 random_;
};

// Eight near-best configs are made as fast as the best, so that only noise tells them apart.
TEST_F(Recordings, RecordedNoiseChangesNoWinnerAndARealGainDoes) {
  constexpr int kWeeks = 10;
  for (const Recorded& recorded : recordings) {
    std::vector<Index> ranked(recorded.medians_ns.size());
    std::iota(ranked.begin(), ranked.end(), 0);
    std::ranges::sort(ranked, {}, [&](Index config) { return recorded.medians_ns[config]; });
    const auto winner = [&](int seed, std::optional<Index> incumbent, double gain = 0) {
      ResampledCard card(recorded, seed);
      for (size_t place = 0; place < 8; ++place) {
        card.scales[ranked[place]] = recorded.best_ns / recorded.medians_ns[ranked[place]];
      }
      if (gain > 0)
        card.scales[ranked[8]] = recorded.best_ns / recorded.medians_ns[ranked[8]] / (1 + gain);
      return Tune({&card}, ranked.size(), seed, true, incumbent).final.places.at(0).index;
    };
    const Index first = winner(0, std::nullopt);
    int changed = 0;
    int taken = 0;
    for (int week = 1; week <= kWeeks; ++week) {
      changed += winner(week, first) != first;
      taken += winner(week, first, 0.03) == ranked[8];
    }
    fmt::print("{}: noise changed the winner in {} of {} weeks, and a gain of 3% in {}\n",
               recorded.name, changed, kWeeks, taken);
    EXPECT_EQ(changed, 0) << recorded.name;
    EXPECT_EQ(taken, kWeeks) << recorded.name;
  }
}

// What right times would cost over the floor, were it known beforehand which configs are near, how
// many samples they all need and what bias those have. Each config that starts no slower than one
// of them needs a second look, if a first is not enough.
double LeastCostOfAccuracy(const Recorded& recorded) {
  std::vector<const std::vector<double>*> near;
  double slowest_first_ns = 0;
  for (Index config = 0; config < recorded.medians_ns.size(); ++config) {
    if (recorded.medians_ns[config] > 1.1 * recorded.best_ns) continue;
    near.push_back(&recorded.samples_ns[config]);
    slowest_first_ns = std::max(slowest_first_ns, near.back()->front());
  }
  for (size_t count = 1;; ++count) {
    std::vector<double> ratios;
    double spent_ns = 0;
    for (const std::vector<double>* all : near) {
      const auto some = std::span(*all).first(std::min(count, all->size()));
      ratios.push_back(Median(some) / Median(*all));
      if (some.size() > 2) spent_ns += std::accumulate(some.begin() + 2, some.end(), 0.0);
    }
    if (std::ranges::max(ratios) / 1.03 > std::ranges::min(ratios) / 0.97) continue;
    for (const std::vector<double>& all : recorded.samples_ns) {
      if (count > 1 && all.size() > 1 && all[0] <= slowest_first_ns) spent_ns += all[1];
    }
    return 1 + spent_ns / recorded.floor_ns;
  }
}

TEST_F(Recordings, WinnerAndNearBestAreRightForLittleMoreThanOneLaunchEach) {
  constexpr int kSeeds = 10;
  double log_costs = 0;
  for (const Recorded& recorded : recordings) {
    double worst_winner = 0;
    double worst_near = 0;
    int near = 0;
    int inaccurate = 0;
    std::vector<double> costs;
    for (int seed = 0; seed < kSeeds; ++seed) {
      RecordedCard card(recorded);
      const Tuning tuning = Tune({&card}, recorded.medians_ns.size(), seed);
      const double winner_ns = recorded.medians_ns[tuning.final.places.at(0).index];
      worst_winner = std::max(worst_winner, winner_ns / recorded.best_ns - 1);
      for (Index config = 0; config < recorded.medians_ns.size(); ++config) {
        if (recorded.medians_ns[config] > 1.1 * recorded.best_ns) continue;
        const double time_ns = FromProto(tuning.heats.at(config).summary()).median;
        const double error = std::abs(time_ns / recorded.medians_ns[config] - 1);
        worst_near = std::max(worst_near, error);
        ++near;
        inaccurate += error > 0.03;
      }
      costs.push_back(card.spent().count() / recorded.floor_ns);
    }
    const double worst_cost = std::ranges::max(costs);
    fmt::print(
        "{}: at worst the winner is {:.2f}% slower and a near-best time {:.2f}% off ({:.1f}% of {} "
        "are over 3% off); "
        "{:.3f} times the floor, at worst {:.3f}; with foresight, accuracy costs {:.2f}\n",
        recorded.name, 100 * worst_winner, 100 * worst_near, 100.0 * inaccurate / near,
        near / kSeeds, Median(costs), worst_cost, LeastCostOfAccuracy(recorded));
    EXPECT_LE(worst_winner, 0.01) << recorded.name;
    EXPECT_LE(worst_near, 0.03) << recorded.name;
    EXPECT_LE(worst_cost, 2) << recorded.name;
    log_costs += std::log(worst_cost);
  }
  const double mean_cost = std::exp(log_costs / recordings.size());
  fmt::print("geometric mean of the worst: {:.3f} times the floor\n", mean_cost);
  EXPECT_LE(mean_cost, 1.3);
}

// The best true time among the configs tried. The search sees only heats, and those two batches
// late.
double Searched(const Recorded& recorded, size_t budget, uint64_t seed) {
  RecordedCard card(recorded);
  Heats heats(card, true);
  Search search(recorded.opened.space(), {}, seed);
  std::deque<std::vector<Index>> outstanding;
  double best_ns = kFailed;
  for (size_t left = budget; left > 0;) {
    outstanding.push_back(search.Next(std::min(left, budget / 40 + 1)).value());
    left -= outstanding.back().size();
    for (const Index config : outstanding.back())
      best_ns = std::min(best_ns, recorded.medians_ns[config]);
    if (outstanding.size() < 2) continue;
    for (const Index config : outstanding.front()) {
      const HeatReport report = heats.Run(config, false);
      search.Observe(config, report.heats.empty() ? std::nullopt
                                                  : std::optional(report.heats[0].summary.median));
    }
    outstanding.pop_front();
  }
  return best_ns;
}

// The median of random search's result is the first rank that it misses at most half the time.
double RandomSearchMedian(std::vector<double> medians_ns, size_t budget) {
  std::ranges::sort(medians_ns);
  double missed = 1;
  for (size_t rank = 0;; ++rank) {
    missed *= 1 - static_cast<double>(budget) / (medians_ns.size() - rank);
    if (missed <= 0.5) return medians_ns[rank];
  }
}

TEST_F(Recordings, TenthOfTheSpaceSearchedBeatsThreeTenthsAtRandom) {
  for (const Recorded& recorded : recordings) {
    const size_t budget = recorded.medians_ns.size() / 10;
    std::vector<double> results_ns;
    for (int seed = 0; seed < 20; ++seed) results_ns.push_back(Searched(recorded, budget, seed));
    const double random_ns = RandomSearchMedian(recorded.medians_ns, 3 * budget);
    fmt::print(
        "{}: search is {:.2f}% from the best, and finds it for {} of 20 seeds; random {:.2f}%\n",
        recorded.name, 100 * (Median(results_ns) / recorded.best_ns - 1),
        std::ranges::count(results_ns, recorded.best_ns), 100 * (random_ns / recorded.best_ns - 1));
    EXPECT_LE(Median(results_ns), random_ns) << recorded.name;
  }
}

}  // namespace
}  // namespace winnow
