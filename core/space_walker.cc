#include "core/space_walker.h"

#include <cstdlib>
#include <limits>

namespace winnow {

Space::Walker::Walker(const Space& space)
    : space_(space),
      shape_(*space.shape_),
      machine_(shape_.parameters.size() + shape_.variable_names.size(), shape_.levels.size(),
               shape_.caches) {
  uint32_t slot = 0;
  for (; slot < shape_.parameters.size(); ++slot) machine_.Set({slot}, ObjectAt(slot, 0));
  for (const Binding& variable : space.variables_) {
    machine_.Set({slot++}, expression::Object::Of(variable.value));
  }
}

Space::Walker::Verdict Space::Walker::Judge(Index index) {
  Verdict verdict = Check(0, Verdict::kAllowed);
  for (uint32_t i = 1; i <= shape_.deepest && verdict != Verdict::kRejected; ++i) {
    const Shape::Level& level = shape_.levels[i];
    Set(i, shape_.rows.empty() ? index / level.stride % level.size
                               : shape_.Row(index)[level.parameter]);
    verdict = Check(i, verdict);
  }
  return verdict;
}

StatusOr<uint64_t> Space::Walker::Count() {
  counting_ = true;
  const auto pass = [](Index /*begin*/, Index end) { return end; };
  RETURN_IF_ERROR(Walk(0, std::numeric_limits<uint64_t>::max(), pass).status());
  return allowed_;
}

StatusOr<bool> Space::Walker::Allows(Index index) {
  const Verdict verdict = Judge(index);
  if (verdict != Verdict::kDoubtful) return verdict == Verdict::kAllowed;

  Bindings bindings = space_.ConfigAt(index);
  bindings.insert(bindings.end(), space_.variables_.begin(), space_.variables_.end());
  for (const Shape::Level& level : shape_.levels) {
    for (const Shape::Constraint& constraint : level.constraints) {
      const Status status = constraint.source.EvaluateTruth(bindings).status();
      if (status.ok()) continue;
      return BadInput("{}, at {}; correct the constraint, or add one that rejects this config",
                      Message(status), ToString(bindings));
    }
  }
  std::abort();  // What fails with caches fails without them.
}

}  // namespace winnow
