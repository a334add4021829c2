#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include "test/rule/driver.h"

namespace winnow {

// A card whose configs have known times, seen through the usual disturbances.
class SimulatedCard : public TestCard {
 public:
  SimulatedCard(std::vector<double> times_ns, uint64_t seed)
      : times_ns(std::move(times_ns)), random_(seed) {}

  void Release(Index config) override { launches_.erase(config); }

  std::vector<double> times_ns;
  double noise = 0.005;
  double warm_up = 0;  // A config's first launch takes this much more, and each next 40% of it.
  double outlier_rate = 0;  // Outliers add 5% or more, with a Pareto tail of infinite mean.
  // What the clock multiplies times by, given the device time so far.
  std::function<double(double)> pace = [](double /*ns*/) { return 1.0; };
  std::function<bool(Index)> crashes = [](Index /*config*/) { return false; };

 private:
  bool Sample(Index config, int count, std::vector<double>& samples_ns) override {
    if (crashes(config)) return false;
    for (int i = 0; i < count; ++i) {
      double factor = pace(clock_ns_) * std::exp(noise * normal_(random_));
      factor *= 1 + warm_up * std::pow(0.4, launches_[config]++);
      if (uniform_(random_) < outlier_rate) factor *= 1 + 0.05 / (0.005 + uniform_(random_));
      samples_ns.push_back(times_ns[config] * factor);
      clock_ns_ += samples_ns.back();
    }
    return true;
  }

  std::mt19937_64 random_;
  std::normal_distribution<> normal_;
  std::uniform_real_distribution<> uniform_;
  std::map<Index, int> launches_;
  double clock_ns_ = 0;
};

}  // namespace winnow
