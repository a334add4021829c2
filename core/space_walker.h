// The inside of a Space.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/expression.h"
#include "core/expression_machine.h"
#include "core/space.h"

namespace winnow {

// What the spaces of all a job's problems share. Slots are the parameters, then the variables.
struct Space::Shape {
  struct Constraint {
    Expression source;
    expression::Node hoisted;
    std::vector<uint32_t> levels;  // Of the parameters that it uses, without 0.
  };
  // One of the nested loops that list the product. Level 0 is outside them all, and stands for the
  // variables and for the parameters that have one value.
  struct Level {
    uint32_t parameter = 0;
    uint64_t size = 1;
    Index stride = 1;
    bool used = false;                    // By any constraint.
    std::vector<Constraint> constraints;  // Those whose deepest name is set here.
  };

  std::span<const uint32_t> Row(Index index) const {
    return std::span(rows).subspan(index * parameters.size(), parameters.size());
  }

  std::vector<Parameter> parameters;
  std::vector<std::string> variable_names;
  std::vector<uint32_t> rows;
  Index size = 0;
  std::vector<Level> levels;
  uint32_t deepest = 0;  // No level after this one has constraints.
  bool constrained = false;
  uint32_t caches = 0;

  mutable std::once_flag rows_sorted;
  mutable std::vector<uint32_t> row_order;
};

// Applies constraints, for one thread.
class Space::Walker {
 public:
  enum class Verdict { kAllowed, kDoubtful, kRejected };  // Doubtful: one could not be evaluated.

  explicit Walker(const Space& space);

  StatusOr<bool> Allows(Index index);
  // The walker is of no use afterwards.
  StatusOr<uint64_t> Count();

  // Calls `visit(begin, end)` with each run of allowed indices from `from` on, ascending. That
  // returns where it stopped; anything but `end` ends the walk. So does spending `effort`. Returns
  // where to go on, which is after `from` unless `visit` took nothing.
  template <typename Visit>
  StatusOr<Index> Walk(Index from, uint64_t effort, Visit visit) {
    if (from >= shape_.size) return shape_.size;
    from_ = from;
    next_ = shape_.size;
    effort_ = effort;
    failed_ = false;
    if (shape_.rows.empty() || !shape_.constrained) {
      Enter(0, 0, shape_.size, Verdict::kAllowed, visit);
    } else {
      for (Index row = from; row < shape_.size && Spend(row); ++row) {
        if (!Report(Judge(row), row, row + 1, visit)) break;
      }
    }
    if (failed_) return Allows(next_).status();
    return next_;
  }

  void Set(uint32_t level, uint64_t position) {
    const uint32_t parameter = shape_.levels[level].parameter;
    machine_.Set({parameter, level}, ObjectAt(parameter, position));
  }
  // Of the constraints of one level, which and whose outer levels have been set.
  Verdict Check(uint32_t level, Verdict so_far) {
    for (const Shape::Constraint& constraint : shape_.levels[level].constraints) {
      const expression::Object result = machine_.Run(constraint.hoisted);
      steps_ += machine_.steps();
      if (result.failed()) {
        so_far = Verdict::kDoubtful;
      } else if (!result.truth()) {
        return Verdict::kRejected;
      }
    }
    return so_far;
  }
  // The effort that constraints which loop have taken since the last call.
  uint64_t TakeEffort() {
    constexpr uint64_t kStepsPerNode = 16;
    return std::exchange(steps_, 0) / kStepsPerNode;
  }

 private:
  expression::Object ObjectAt(uint32_t parameter, uint64_t position) const {
    const Series& values = shape_.parameters[parameter].values;
    if (const Series::Range* range = values.range()) {
      return expression::Object::Integer((*range)[position]);
    }
    return expression::Object::Of((*values.list())[position]);
  }

  Verdict Judge(Index index);

  // These return false to end the walk, having set next_.
  bool Spend(Index at) {
    if (effort_ == 0 && at > from_) {
      next_ = at;
      return false;
    }
    effort_ -= std::min(effort_, 1 + TakeEffort());
    return true;
  }

  template <typename Visit>
  bool Report(Verdict verdict, Index begin, Index end, Visit& visit) {
    if (verdict == Verdict::kRejected) return true;
    begin = std::max(begin, from_);
    failed_ = verdict == Verdict::kDoubtful;
    const Index stop = failed_ ? begin : visit(begin, end);
    allowed_ += stop - begin;
    if (stop != end) next_ = stop;
    return stop == end;
  }

  // `level` has been set to the value that all indices from `begin` to `end` have.
  template <typename Visit>
  [[gnu::always_inline]] bool Enter(uint32_t level, Index begin, Index end, Verdict so_far,
                                    Visit& visit) {
    const Verdict verdict = Check(level, so_far);
    if (verdict == Verdict::kRejected || level == shape_.deepest) {
      return Report(verdict, begin, end, visit);
    }
    return Loop(level + 1, begin, verdict, visit);
  }

  template <typename Visit>
  [[gnu::noinline]] bool Loop(uint32_t level, Index base, Verdict so_far, Visit& visit) {
    const uint64_t size = shape_.levels[level].size;
    const Index stride = shape_.levels[level].stride;
    const bool used = shape_.levels[level].used;
    for (uint64_t position = from_ > base ? (from_ - base) / stride : 0; position < size;
         ++position) {
      const Index begin = base + position * stride;
      if (!Spend(begin)) return false;
      Set(level, position);
      const uint64_t before = allowed_;
      if (!Enter(level, begin, begin + stride, so_far, visit)) return false;
      // Each value of a parameter that no constraint uses allows as many configs as this one did.
      if (!used && begin >= from_ && (counting_ || allowed_ == before)) {
        allowed_ += (allowed_ - before) * (size - position - 1);
        break;
      }
    }
    return true;
  }

  const Space& space_;
  const Shape& shape_;
  expression::Machine machine_;
  Index from_ = 0;
  Index next_ = 0;
  uint64_t effort_ = 0;
  uint64_t steps_ = 0;
  uint64_t allowed_ = 0;
  bool counting_ = false;  // Nothing needs to see the indices.
  bool failed_ = false;
};

}  // namespace winnow
