#include "core/reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/statistics.h"

namespace winnow {
namespace {

constexpr int kMostRedos = 2;
// A surprise is a drift only if it lasts for this many samples, the first few being warm-up.
constexpr size_t kConfirmations = 9;
constexpr size_t kSettled = 5;

// The smallest change of speed that counts as a drift.
double Drift(double noise) { return 1 + std::max(0.015, noise); }

// Enough samples for their median to be good to about 0.3%, and few enough to follow a ramp.
size_t Window(double noise) {
  return static_cast<size_t>(std::clamp(std::pow(noise / 0.0025, 2), double{kSettled}, 32.0));
}

bool Differ(double a, double b, double factor) { return a > b * factor || b > a * factor; }

}  // namespace

void Reference::Replace(Index config, double time_ns, double noise) {
  config_ = config;
  exhausted_ = false;
  // It may have been measured before the drift or after it.
  if (std::exchange(unsteady_, false)) {
    std::vector<double> samples_ns;
    if (!card_.Time(config, kConfirmations, samples_ns)) config_.reset();
    if (samples_ns.size() == kConfirmations) time_ns = Median(samples_ns);
  }
  recent_ns_.assign(Window(noise), time_ns);
  base_ns_ = time_ns / pace_;
  std::erase_if(watched_,
                [&](const auto& entry) { return entry.second.low_ns > kNear * base_ns_; });
}

double Reference::Check(double noise, double bias) {
  const double pace_before = pace_;
  const double surprise = std::max(Drift(noise), 1 + 3 * noise);
  std::vector<double> samples_ns;
  while (config_ && !exhausted_) {
    const size_t had = samples_ns.size();
    if (!card_.Time(*config_, 1, samples_ns)) {
      config_.reset();
    } else if (samples_ns.size() == had) {
      exhausted_ = true;
    } else if (!Differ(samples_ns.back(), time_ns(), surprise)) {
      Follow(std::span(samples_ns).last(1), noise);
      break;
    } else if (bias < 1 && !Differ(samples_ns.back(), bias * time_ns(), surprise)) {
      break;
    } else if (samples_ns.size() >= kConfirmations) {
      recent_ns_.clear();
      Follow(std::span(samples_ns).last(kSettled), noise);
      break;
    }
  }
  unsteady_ = Differ(pace_before, pace_, Drift(noise));
  ever_unsteady_ |= unsteady_;
  FileUnchecked(pace_before);
  return std::accumulate(samples_ns.begin(), samples_ns.end(), 0.0);
}

void Reference::Follow(std::span<const double> samples_ns, double noise) {
  recent_ns_.insert(recent_ns_.end(), samples_ns.begin(), samples_ns.end());
  while (recent_ns_.size() > Window(noise)) recent_ns_.erase(recent_ns_.begin());
  pace_ = Median(recent_ns_) / base_ns_;
  best_pace_ = std::min(best_pace_, pace_);
}

void Reference::Watch(Index config, double low_ns, bool shaky) {
  watched_.erase(config);
  unchecked_.emplace_back(config, Watched{.low_ns = low_ns, .shaky = shaky});
}

void Reference::FileUnchecked(double pace_before) {
  const double slowest = std::max(pace_before, pace_);
  for (auto& [config, heat] : unchecked_) {
    heat.low_ns /= slowest;
    heat.pace = slowest;
    heat.best_pace = best_pace_;
    heat.unsteady = unsteady_;
    if (heat.low_ns <= kNear * base_ns_) watched_[config] = heat;
  }
  unchecked_.clear();
}

std::vector<Index> Reference::TakeSuspects(double noise) {
  std::vector<Index> suspects;
  for (const auto& [config, heat] : watched_) {
    const bool drifted = heat.unsteady || (heat.shaky && ever_unsteady_) ||
                         heat.pace > pace_ * Drift(noise) ||
                         heat.best_pace > best_pace_ * Drift(noise);
    if (drifted && redone_[config]++ < kMostRedos) suspects.push_back(config);
  }
  for (const Index config : suspects) watched_.erase(config);
  return suspects;
}

}  // namespace winnow
