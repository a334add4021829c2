#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/series.h"
#include "core/status.h"
#include "core/units.h"
#include "core/value.h"

namespace winnow {

// The configs of one problem, in a fixed order: the first parameter varies slowest. Immutable,
// cheap to copy and thread-safe.
//
// A config is allowed if every constraint is true of it. A constraint that cannot be evaluated,
// as when it divides by zero, is an error only at a config that no other constraint rejects, so the
// order of constraints never matters.
class Space {
 public:
  static constexpr Index kMaxSize = Index{1} << 62;

  // If there are `rows`, they are the configs, in place of the product: each is one position for
  // each parameter. Constraints may use the parameters and the `variables`.
  static StatusOr<Space> Create(std::vector<Parameter> parameters,
                                const std::vector<std::string>& constraints = {},
                                Bindings variables = {}, std::vector<uint32_t> rows = {});
  // The same space for another problem. The two share their values and rows.
  StatusOr<Space> With(Bindings variables) const;

  const std::vector<Parameter>& parameters() const;
  // Of the raw product, or of the explicit list.
  Index size() const;

  // The parameters alone, without the problem's variables. Requires index < size().
  Bindings ConfigAt(Index index) const;
  // Each parameter's position among its values.
  std::vector<uint32_t> PositionsAt(Index index) const;
  // Nothing unless `config` gives every parameter one of its values, in any order, and names
  // nothing else. Constraints are not applied.
  std::optional<Index> IndexOf(const Bindings& config) const;

  StatusOr<bool> Allows(Index index) const;
  // Appends the allowed indices from `from` on, ascending, until `most` were found or about
  // `effort` nodes were visited, and returns where to go on: size() at the end.
  StatusOr<Index> Walk(Index from, size_t most, uint64_t effort, std::vector<Index>& found) const;
  // How many configs are allowed. Free without constraints.
  StatusOr<uint64_t> Count() const;
  // A uniform sample of the allowed indices, ascending; all of them if there are no more than
  // `count`. The same seed gives the same sample on every machine.
  StatusOr<std::vector<Index>> Sample(uint64_t count, uint64_t seed) const;

 private:
  struct Shape;
  class Walker;
  class Drawer;

  Space(std::shared_ptr<const Shape> shape, Bindings variables)
      : shape_(std::move(shape)), variables_(std::move(variables)) {}

  std::shared_ptr<const Shape> shape_;
  Bindings variables_;
};

}  // namespace winnow
