#include "core/search.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <ranges>
#include <set>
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
// The model is fitted again when the results have grown by this part, so that however small the
// batches are, fitting costs little beside trying.
constexpr size_t kStale = 64;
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
    const auto [time, is_new] = times_ns_.try_emplace(config);
    if (is_new) observed_.push_back(config);
    ranked_.erase({time->second, config});
    time->second = time_ns.value_or(kFailed);
    ranked_.emplace(time->second, config);
  }

  StatusOr<std::vector<Index>> Next(size_t count) {
    for (const auto& [time_ns, config] : ranked_ | std::views::take(kBestExpanded)) {
      RETURN_IF_ERROR(AddNeighbours(config));
    }
    std::erase_if(open_, [&](const Config& config) { return times_ns_.contains(config.index); });
    RETURN_IF_ERROR(Refill(count));
    count = std::min(count, open_.size());

    std::ranges::shuffle(open_, random_);
    const bool refit = observed_.size() >= fitted_ + fitted_ / kStale;
    if (refit) Fit();
    if (forest_) Order(count);
    std::vector<Index> next;
    next.reserve(count);
    for (size_t i = 0; i < count; ++i) next.push_back(open_[i].index);
    if (refit) Crowd(std::span(open_).first(count));
    open_.erase(open_.begin(), open_.begin() + count);
    return next;
  }

 private:
  struct Config {
    Index index = 0;
    Forest::Point point;
    std::optional<Forest::Prediction> speed;  // By the present forest.
    double crowding = 0;
    double promise = 0;
  };

  // Its positions, and then for each parameter whether its value is a power of two: sizes that are
  // not often fall off a cliff.
  Forest::Point Describe(Index config) const {
    Forest::Point point = space_.PositionsAt(config);
    const size_t parameters = point.size();
    for (size_t i = 0; i < parameters; ++i) {
      const Value value = space_.parameters()[i].values[point[i]];
      const auto* integer = std::get_if<int64_t>(&value);
      point.push_back(integer != nullptr && std::popcount(static_cast<uint64_t>(*integer)) <= 1);
    }
    return point;
  }

  void Open(Index config) {
    if (known_.insert(config).second) open_.push_back({config, Describe(config)});
  }

  // Keeps the choice well above `count`, until there is nothing more to choose from.
  Status Refill(size_t count) {
    if (oversampling_ != 0 && open_.size() / 2 >= std::max(count, kSampled / 4)) return OkStatus();
    oversampling_ = std::max<size_t>(oversampling_, 1);
    const size_t fresh = std::max(kSampled, 4 * std::min<size_t>(count, space_.size() / 4 + 1));
    const size_t had = open_.size();
    while (!all_known_) {
      const size_t wanted = oversampling_ * fresh;
      ASSIGN_OR_RETURN(std::vector<Index> sample, Sample(wanted));
      all_known_ = sample.size() < wanted;
      std::ranges::shuffle(sample, random_);
      for (const Index config : sample) {
        if (all_known_ || open_.size() < had + fresh) Open(config);
      }
      if (open_.size() >= had + fresh / 2) break;
      oversampling_ *= 2;
    }
    return OkStatus();
  }

  // Fewer only if those are all that there are.
  StatusOr<std::vector<Index>> Sample(size_t wanted) {
    if (pool_.empty()) return space_.Sample(wanted, random_());
    if (wanted > pool_.size()) return pool_;
    std::vector<Index> sample(wanted);
    for (Index& config : sample) config = pool_[random_() % pool_.size()];
    return sample;
  }

  // Opens the configs that differ from this one in a single parameter.
  Status AddNeighbours(Index config) {
    if (all_known_ || !expanded_.insert(config).second) return OkStatus();
    const Forest::Point point = space_.PositionsAt(config);
    for (size_t parameter = 0; parameter < space_.parameters().size(); ++parameter) {
      const Series& values = space_.parameters()[parameter].values;
      Bindings bindings = space_.ConfigAt(config);
      for (const uint64_t position : Alternatives(point[parameter], values.size())) {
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
  void Fit() {
    if (ranked_.size() < kFewestExamples || ranked_.begin()->first == kFailed) return;
    const size_t best = ranked_.size() <= kMostExamples ? kMostExamples : kMostExamples / 2;
    std::vector<Index> chosen;
    chosen.reserve(kMostExamples);
    for (const auto& [time_ns, config] : ranked_ | std::views::take(best)) chosen.push_back(config);
    const std::pair last(times_ns_[chosen.back()], chosen.back());
    while (chosen.size() < std::min(kMostExamples, ranked_.size())) {
      const Index config = observed_[random_() % observed_.size()];
      if (std::pair(times_ns_[config], config) > last) chosen.push_back(config);
    }
    std::vector<Forest::Example> examples;
    examples.reserve(chosen.size());
    for (const Index config : chosen) {
      examples.push_back({Describe(config), std::sqrt(ranked_.begin()->first / times_ns_[config])});
    }
    forest_.emplace(std::move(examples), random_);
    fitted_ = observed_.size();
    for (Config& config : open_) config.speed.reset();
  }

  // Puts first the configs that are predicted fastest, and then those that might be.
  void Order(size_t count) {
    for (Config& config : open_) {
      if (!config.speed) config.speed = forest_->Predict(config.point);
      config.promise = config.speed->mean + kCuriosity * config.speed->deviation -
                       kCrowding * std::log1p(config.crowding);
    }
    const auto greedy = open_.begin() + (count + random_() % kGreedyEvery) / kGreedyEvery;
    std::ranges::partial_sort(open_, greedy, std::greater(),
                              [](const Config& config) { return config.speed->mean; });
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
  std::vector<Index> observed_;
  absl::flat_hash_map<Index, double> times_ns_;  // Of those.
  std::set<std::pair<double, Index>> ranked_;    // The same, from the fastest.
  std::optional<Forest> forest_;
  size_t fitted_ = 0;                 // How many had been observed then.
  std::vector<Config> open_;          // What may be proposed next.
  absl::flat_hash_set<Index> known_;  // Open, proposed or observed.
  absl::flat_hash_set<Index> expanded_;
  size_t oversampling_ =
      0;  // It grows as more of each sample is known already. 0 before the first.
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
