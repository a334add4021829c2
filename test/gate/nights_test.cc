// Simulated nights of benches, through the real final and the real gate. docs/benchmarks.md quotes
// what this prints.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "core/final.h"
#include "core/gate.h"
#include "test/rule/opened_recording.h"

namespace winnow {
namespace {

using Samples = std::vector<double>;

constexpr int kNights = 100;
constexpr int kProblems = 40;
constexpr int kSeeds = 10;
constexpr double kPlantedRate = 0.04;
constexpr double kNightlyDeviation = 0.005;  // The recordings are of one night and one card.
constexpr double kRegression = 1.05;
constexpr double kDisturbedRate = 0.01;  // Of finals, which something else slows by a tenth.

// Plays one config's samples round and round, from a random start at each call.
class NoisyCard : public Card {
 public:
  NoisyCard(const Samples& samples_ns, double factor, std::mt19937_64& random)
      : samples_ns_(samples_ns), factor_(factor), random_(random) {}

  bool Time(Index /*config*/, int count, Samples& samples_ns) override {
    for (size_t at = random_() % samples_ns_.size(); count > 0; --count) {
      samples_ns.push_back(factor_ * samples_ns_[at++ % samples_ns_.size()]);
      spent_ += Duration(std::llround(samples_ns.back()));
    }
    return true;
  }
  Duration spent() const override { return spent_; }
  Verdict Verify(Index /*config*/) override { return Verdict::kRight; }

 private:
  const Samples& samples_ns_;
  const double factor_;
  std::mt19937_64& random_;
  Duration spent_{0};
};

// How far the card had wandered during a quarter of the recording, which is under a second.
double Weather(const Samples& samples_ns, std::mt19937_64& random) {
  const size_t quarter = samples_ns.size() / 4;
  const size_t start = random() % (samples_ns.size() - quarter + 1);
  return Median(std::span(samples_ns).subspan(start, quarter)) / Median(samples_ns);
}

// For how long the recorded wandering lasts, besides the turn in which it is played.
enum class Lasts { kTurn, kFinal, kNight };

struct Outcome {
  int planted = 0;
  int caught = 0;
  int finals = 0;
  std::set<int> false_alarms;  // Nights.
};

// A `control` has its own samples and its own nightly offset, and meets the same card.
void Simulate(const Samples& samples_ns, const Samples* control, Lasts lasts,
              std::mt19937_64& random, Outcome& outcome) {
  const auto happens = [&](double rate) { return std::bernoulli_distribution(rate)(random); };
  const auto offset = [&] { return std::normal_distribution(1.0, kNightlyDeviation)(random); };
  const auto weather = [&](Lasts span) { return lasts == span ? Weather(samples_ns, random) : 1; };
  const auto final = [&](const Samples& own_ns, double factor) {
    NoisyCard card(own_ns, factor, random);
    return RunBenchFinal(card, std::vector<Index>{0}).places[0].summary;
  };
  Normal normal;
  for (int night = 0; night < kNights; ++night) {
    const bool planted = night > 0 && happens(kPlantedRate);
    const double own = offset() * (planted ? kRegression : 1);
    const double controls = offset();
    const double all_night = weather(Lasts::kNight);
    std::vector<Summary> tonight;
    Samples controls_ns;
    Judgement judgement;
    do {
      const double pace = all_night * (happens(kDisturbedRate) ? 1.1 : 1) * weather(Lasts::kFinal);
      tonight.push_back(final(samples_ns, own * pace));
      if (control != nullptr) controls_ns.push_back(final(*control, controls * pace).median);
      judgement = JudgeNight(normal, tonight, kDefaultRegressionThreshold, controls_ns);
      ++outcome.finals;
    } while (!judgement.settled);
    normal = NormalAfter(std::move(normal), judgement);
    const bool alarm = judgement.verdict == Judgement::Verdict::kSlower;
    outcome.planted += planted ? 1 : 0;
    outcome.caught += planted && alarm ? 1 : 0;
    if (alarm && !planted) outcome.false_alarms.insert(night);
  }
}

// The most that any gate can catch if the weather lasts all night and it must never blame that.
// It would have to know each config's slowest weather beforehand, and meet no other noise.
double Catchable(const std::vector<std::vector<Samples>>& cards) {
  constexpr int kDraws = 100;
  std::mt19937_64 random(1);
  double caught = 0;
  for (int problem = 0; problem < 10 * kSeeds * kProblems; ++problem) {
    const std::vector<Samples>& configs = cards[problem % cards.size()];
    const Samples& samples_ns = configs[random() % configs.size()];
    Samples weathers(kDraws);
    for (double& weather : weathers) weather = Weather(samples_ns, random);
    const double slowest = std::ranges::max(weathers);
    for (const double weather : weathers) caught += weather * kRegression > slowest ? 1 : 0;
  }
  return caught / (10 * kSeeds * kProblems * kDraws);
}

struct Rates {
  double caught = 0;
  size_t most_false_alarms = 0;  // In one run.
};

// Problems take their noise from each of the cards in turn.
Rates Measure(const char* name, const std::vector<std::vector<Samples>>& cards, Lasts lasts,
              bool controlled = false) {
  Outcome outcome;
  Rates rates;
  size_t false_alarms = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    std::mt19937_64 random(seed);
    for (int problem = 0; problem < kProblems; ++problem) {
      const std::vector<Samples>& configs = cards[problem % cards.size()];
      const Samples* control = controlled ? &configs[random() % configs.size()] : nullptr;
      Simulate(configs[random() % configs.size()], control, lasts, random, outcome);
    }
    false_alarms += outcome.false_alarms.size();
    rates.most_false_alarms = std::max(rates.most_false_alarms, outcome.false_alarms.size());
    outcome.false_alarms.clear();
  }
  rates.caught = static_cast<double>(outcome.caught) / outcome.planted;
  fmt::print(
      "{}: caught {} of {} ({:.1f}%); {} nights of false alarms, at most {} in a run; {} finals\n",
      name, outcome.caught, outcome.planted, 100 * rates.caught, false_alarms,
      rates.most_false_alarms, outcome.finals);
  return rates;
}

void ExpectAGoodGate(const Rates& rates) {
  EXPECT_GE(rates.caught, 0.95);
  EXPECT_LE(rates.most_false_alarms, 1);
}

TEST(Nights, WithRecordedNoise) {
  const char* named = std::getenv("WINNOW_RECORDINGS");
  const Path folder = named != nullptr ? named : "../shared/data/recorded-spaces";
  if (!exists(folder)) GTEST_SKIP() << "set WINNOW_RECORDINGS to a folder of .json.gz recordings";
  std::set<Path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".gz") paths.insert(entry.path());
  }
  std::vector<std::vector<Samples>> cards;
  for (const Path& path : paths) {
    const OpenedRecording recording(path);
    std::vector<Samples>& configs = cards.emplace_back();
    for (Index config = 0; config < recording.space().size(); ++config) {
      Samples samples_ns = recording.Samples(config);
      if (samples_ns.size() >= 8) configs.push_back(std::move(samples_ns));
    }
  }
  ASSERT_FALSE(cards.empty());
  ExpectAGoodGate(Measure("recorded", cards, Lasts::kTurn));
  ExpectAGoodGate(Measure("lasting a final", cards, Lasts::kFinal));
  EXPECT_GE(Measure("lasting a night, with a baseline", cards, Lasts::kNight, true).caught, 0.92);
  EXPECT_GE(Measure("lasting a night", cards, Lasts::kNight).caught, 0.88);
  fmt::print("lasting a night, with no false alarm: at most {:.1f}%\n", 100 * Catchable(cards));
}

TEST(Nights, WithSyntheticNoise) {
  std::mt19937_64 random(1);
  std::vector<Samples> configs(100);
  for (Samples& samples_ns : configs) {
    const double ns = std::uniform_real_distribution(1e6, 1e7)(random);
    std::lognormal_distribution noise(0.0, std::uniform_real_distribution(0.001, 0.01)(random));
    for (int i = 0; i < 32; ++i)
      samples_ns.push_back(ns * noise(random) * (random() % 20 == 0 ? 2 : 1));
  }
  ExpectAGoodGate(Measure("synthetic", {configs}, Lasts::kTurn));
}

}  // namespace
}  // namespace winnow
