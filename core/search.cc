#include "core/search.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <limits>
#include <map>
#include <random>
#include <span>
#include <utility>

#include "core/forest.h"
#include "core/space.h"

namespace winnow {
namespace {

// The model chooses among a random sample of this size, and the neighbours of the best so far.
constexpr size_t kSampled = 4096;
constexpr size_t kBestExpanded = 12;
constexpr size_t kMostAlternatives = 16;  // For each parameter of such a config.

constexpr size_t kFewestExamples = 8;
constexpr size_t kMostExamples = 1024;  // Half of them the best, half a sample of the rest.
// One proposal in this many goes by its predicted speed alone.
constexpr size_t kGreedyEvery = 4;
// How much the trees' disagreement counts in a config's favour.
constexpr double kCuriosity = 1;
// How much it counts against a config that others one or two parameters away were proposed.
constexpr double kCrowding = 0.05;
constexpr double kSecondNeighbour = 0.3;
constexpr size_t kMostCrowding = 128;  // Proposals of one batch that count so.

constexpr double kFailed = std::numeric_limits<double>::infinity();

}  // namespace

class Search::State {
 public:
  State(const Space& space, std::vector<Index> pool, uint64_t seed)
      : space_(space), pool_(std::move(pool)), random_(seed) {
    std::ranges::sort(pool_);
  }

  void Observe(Index config, std::optional<double> time_ns) {
    known_.insert(config);
    results_[config] = {Describe(config), time_ns.value_or(kFailed)};
  }

  StatusOr<std::vector<Index>> Next(size_t count) {
    std::vector<const Result*> ranked;
    ranked.reserve(results_.size());
    for (const auto& [config, result] : results_) ranked.push_back(&result);
    std::ranges::stable_sort(ranked, {}, &Result::time_ns);
    for (size_t rank = 0; rank < std::min(kBestExpanded, ranked.size()); ++rank) {
      RETURN_IF_ERROR(AddNeighbours(ranked[rank]->config));
    }
    std::erase_if(open_, [&](const Config& config) { return results_.contains(config.index); });
    RETURN_IF_ERROR(Refill(count));
    count = std::min(count, open_.size());

    std::ranges::shuffle(open_, random_);
    if (ranked.size() >= kFewestExamples && ranked.front()->time_ns != kFailed) {
      Order(Fit(std::move(ranked)), count);
    }
    std::vector<Index> next;
    next.reserve(count);
    for (size_t i = 0; i < count; ++i) next.push_back(open_[i].index);
    Crowd(std::span(open_).first(count));
    open_.erase(open_.begin(), open_.begin() + count);
    return next;
  }

 private:
  struct Config {
    Index index = 0;
    Forest::Point point;
    double speed = 0;  // As predicted.
    double promise = 0;
    double crowding = 0;
  };

  struct Result {
    Config config;
    double time_ns = 0;
  };

  // Its positions, and then for each parameter whether its value is a power of two: sizes that are
  // not often fall off a cliff.
  Config Describe(Index config) const {
    Forest::Point point = space_.PositionsAt(config);
    const size_t parameters = point.size();
    for (size_t i = 0; i < parameters; ++i) {
      const Value value = space_.parameters()[i].values[point[i]];
      const auto* integer = std::get_if<int64_t>(&value);
      point.push_back(integer != nullptr && std::popcount(static_cast<uint64_t>(*integer)) <= 1);
    }
    return {config, std::move(point)};
  }

  void Open(Index config) {
    if (known_.insert(config).second) open_.push_back(Describe(config));
  }

  // Keeps the choice well above `count`, until there is nothing more to choose from.
  Status Refill(size_t count) {
    if (all_known_ || (sampled_ && open_.size() / 2 >= std::max(count, kSampled / 4))) {
      return OkStatus();
    }
    sampled_ = true;
    const size_t fresh = std::max(kSampled, 4 * std::min<size_t>(count, space_.size() / 4 + 1));
    const size_t wanted = known_.size() + fresh;
    std::vector<Index> sample;
    if (pool_.empty()) {
      ASSIGN_OR_RETURN(sample, space_.Sample(wanted, random_()));
    } else {
      std::ranges::sample(pool_, std::back_inserter(sample), wanted, random_);
    }
    all_known_ = sample.size() < wanted;
    std::ranges::shuffle(sample, random_);
    const size_t most = open_.size() + fresh;
    for (const Index config : sample) {
      if (all_known_ || open_.size() < most) Open(config);
    }
    return OkStatus();
  }

  // Opens the configs that differ from this one in a single parameter.
  Status AddNeighbours(const Config& config) {
    if (all_known_ || !expanded_.insert(config.index).second) return OkStatus();
    for (size_t parameter = 0; parameter < space_.parameters().size(); ++parameter) {
      const Series& values = space_.parameters()[parameter].values;
      Bindings bindings = space_.ConfigAt(config.index);
      for (const uint64_t position : Alternatives(config.point[parameter], values.size())) {
        bindings[parameter].value = values[position];
        const std::optional<Index> neighbour = space_.IndexOf(bindings);
        if (!neighbour || known_.contains(*neighbour)) continue;
        ASSIGN_OR_RETURN(const bool allowed, pool_.empty()
                                                 ? space_.Allows(*neighbour)
                                                 : std::ranges::binary_search(pool_, *neighbour));
        if (allowed) Open(*neighbour);
      }
    }
    return OkStatus();
  }

  // All positions if they are few; otherwise steps of doubling length to either side.
  static std::vector<uint64_t> Alternatives(uint64_t position, uint64_t size) {
    std::vector<uint64_t> positions;
    for (uint64_t step = 1; step < size; step = size <= kMostAlternatives ? step + 1 : step * 2) {
      if (step <= position) positions.push_back(position - step);
      if (position + step < size) positions.push_back(position + step);
    }
    return positions;
  }

  // The model predicts the root of speed as a share of the best. Speed itself would tell slow
  // regions apart too little, and its logarithm too much.
  Forest Fit(std::vector<const Result*> ranked) {
    if (ranked.size() > kMostExamples) {
      std::shuffle(ranked.begin() + kMostExamples / 2, ranked.end(), random_);
      ranked.resize(kMostExamples);
    }
    std::vector<Forest::Example> examples;
    examples.reserve(ranked.size());
    for (const Result* result : ranked) {
      examples.push_back(
          {&result->config.point, std::sqrt(ranked.front()->time_ns / result->time_ns)});
    }
    return {std::move(examples), random_};
  }

  // Puts first the configs that are predicted fastest, and then those that might be.
  void Order(const Forest& forest, size_t count) {
    for (Config& config : open_) {
      const Forest::Prediction speed = forest.Predict(config.point);
      config.speed = speed.mean;
      config.promise =
          speed.mean + kCuriosity * speed.deviation - kCrowding * std::log1p(config.crowding);
    }
    const auto greedy = open_.begin() + (count + random_() % kGreedyEvery) / kGreedyEvery;
    std::ranges::partial_sort(open_, greedy, std::greater(), &Config::speed);
    std::ranges::partial_sort(greedy, open_.begin() + count, open_.end(), std::greater(),
                              &Config::promise);
  }

  // A space often has several good regions, and the model alone would stay in the first it found.
  void Crowd(std::span<const Config> proposed) {
    const size_t parameters = space_.parameters().size();
    for (const Config& config : proposed.first(std::min(proposed.size(), kMostCrowding))) {
      for (Config& other : open_) {
        int distance = 0;
        for (size_t i = 0; i < parameters; ++i) distance += config.point[i] != other.point[i];
        other.crowding += distance == 1 ? 1 : distance == 2 ? kSecondNeighbour : 0;
      }
    }
  }

  const Space& space_;
  std::vector<Index> pool_;  // Ascending.
  std::mt19937_64 random_;
  std::map<Index, Result> results_;
  std::vector<Config> open_;          // What may be proposed next.
  absl::flat_hash_set<Index> known_;  // Open, proposed or observed.
  absl::flat_hash_set<Index> expanded_;
  bool sampled_ = false;
  bool all_known_ = false;
};

Search::Search(const Space& space, std::vector<Index> pool, uint64_t seed)
    : state_(std::make_unique<State>(space, std::move(pool), seed)) {}
Search::~Search() = default;
void Search::Observe(Index config, std::optional<double> time_ns) {
  state_->Observe(config, time_ns);
}
StatusOr<std::vector<Index>> Search::Next(size_t count) { return state_->Next(count); }

}  // namespace winnow
