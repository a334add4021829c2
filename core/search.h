// The order in which a job with a budget tries its configs.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/status.h"
#include "core/units.h"

namespace winnow {

class Space;

// Proposes the most promising configs of one problem, by a model fitted to the results so far. The
// same seed and the same calls give the same proposals.
class Search {
 public:
  // Searches `pool`, or if that is empty all that the space allows. The space outlives the search.
  Search(const Space& space, std::vector<Index> pool, uint64_t seed);
  ~Search();

  // A config's time, or nothing if it failed. It need not have come from Next, and is never
  // proposed afterwards. A later result for the same config replaces the earlier one.
  void Observe(Index config, std::optional<double> time_ns);

  // Up to `count` configs that were neither proposed nor observed before, the most promising first.
  // Fewer only when none is left. Fails if a constraint cannot be evaluated.
  StatusOr<std::vector<Index>> Next(size_t count);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace winnow
