#include "core/space.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "core/space_walker.h"

namespace winnow {
namespace {

constexpr uint64_t kMaxValues = std::numeric_limits<uint32_t>::max();

Status CheckRows(const std::vector<Parameter>& parameters, const std::vector<uint32_t>& rows) {
  if (rows.empty()) return OkStatus();
  bool valid = !parameters.empty() && rows.size() % parameters.size() == 0;
  for (size_t i = 0; valid && i < rows.size(); ++i) {
    valid = rows[i] < parameters[i % parameters.size()].values.size();
  }
  return valid ? OkStatus() : BadInput("the list of cases does not fit the parameters");
}

}  // namespace

StatusOr<Space> Space::Create(std::vector<Parameter> parameters,
                              const std::vector<std::string>& constraints, Bindings variables,
                              std::vector<uint32_t> rows) {
  RETURN_IF_ERROR(CheckRows(parameters, rows));
  auto shape = std::make_shared<Shape>();
  std::vector<std::string> names;
  absl::flat_hash_map<std::string, expression::Slot> slots;
  const auto add_name = [&](const std::string& name, size_t level) {
    const expression::Slot slot{static_cast<uint32_t>(names.size()), static_cast<uint32_t>(level)};
    names.push_back(name);
    if (slots.try_emplace(name, slot).second) return OkStatus();
    return BadInput("'{}' names two parameters or variables; rename one", name);
  };

  shape->levels.emplace_back();
  for (uint32_t i = 0; i < parameters.size(); ++i) {
    const uint64_t size = parameters[i].values.size();
    if (size == 0 || size > kMaxValues) {
      return BadInput("the parameter '{}' has {} values; it must have from 1 to {}",
                      parameters[i].name, size, kMaxValues);
    }
    RETURN_IF_ERROR(add_name(parameters[i].name, size > 1 ? shape->levels.size() : 0));
    if (size > 1) shape->levels.push_back({.parameter = i, .size = size});
  }
  for (const Binding& variable : variables) {
    RETURN_IF_ERROR(add_name(variable.name, 0));
    shape->variable_names.push_back(variable.name);
  }

  shape->size = rows.empty() ? 1 : rows.size() / parameters.size();
  for (auto level = shape->levels.rbegin(); rows.empty() && level != shape->levels.rend();
       ++level) {
    if (level->size > kMaxSize / shape->size) {
      return BadInput("the parameters have over 2**62 combinations; give some fewer values");
    }
    level->stride = shape->size;
    shape->size *= level->size;
  }

  for (const std::string& text : constraints) {
    ASSIGN_OR_RETURN(Expression source, Expression::Parse(text));
    RETURN_IF_ERROR(source.CheckNames(names));
    std::vector<expression::Slot> used;
    std::vector<uint32_t> levels;
    for (const std::string& name : source.names()) {
      if (used.emplace_back(slots.at(name)).level > 0) levels.push_back(used.back().level);
    }
    for (const uint32_t level : levels) shape->levels[level].used = true;
    expression::Node hoisted = Hoist(source.tree(), used, shape->caches);
    const uint32_t level = hoisted.level;
    shape->levels[level].constraints.push_back(
        {std::move(source), std::move(hoisted), std::move(levels)});
    shape->deepest = std::max(shape->deepest, level);
    shape->constrained = true;
  }
  shape->parameters = std::move(parameters);
  shape->rows = std::move(rows);
  return Space(std::move(shape), std::move(variables));
}

StatusOr<Space> Space::With(Bindings variables) const {
  auto next = variables.begin();
  for (const std::string& name : shape_->variable_names) {
    const auto found = std::ranges::find(next, variables.end(), name, &Binding::name);
    if (found == variables.end()) return BadInput("a problem lacks the variable '{}'", name);
    if (found != next) std::iter_swap(found, next);
    ++next;
  }
  variables.erase(next, variables.end());
  return Space(shape_, std::move(variables));
}

const std::vector<Parameter>& Space::parameters() const { return shape_->parameters; }

Index Space::size() const { return shape_->size; }

std::vector<uint32_t> Space::PositionsAt(Index index) const {
  if (!shape_->rows.empty()) return {shape_->Row(index).begin(), shape_->Row(index).end()};
  std::vector<uint32_t> positions(parameters().size());
  for (const Shape::Level& level : std::span(shape_->levels).subspan(1)) {
    positions[level.parameter] = index / level.stride % level.size;
  }
  return positions;
}

Bindings Space::ConfigAt(Index index) const {
  const std::vector<uint32_t> positions = PositionsAt(index);
  Bindings config;
  config.reserve(positions.size());
  for (size_t i = 0; i < positions.size(); ++i) {
    config.push_back({parameters()[i].name, parameters()[i].values[positions[i]]});
  }
  return config;
}

std::optional<Index> Space::IndexOf(const Bindings& config) const {
  if (config.size() != parameters().size()) return {};
  std::vector<uint32_t> positions;
  Index index = 0;
  for (const Parameter& parameter : parameters()) {
    const Binding* binding = &config[positions.size()];
    if (binding->name != parameter.name) {
      const auto found = std::ranges::find(config, parameter.name, &Binding::name);
      if (found == config.end()) return {};
      binding = &*found;
    }
    const std::optional<uint64_t> position = parameter.values.Find(binding->value);
    if (!position) return {};
    positions.push_back(*position);
    index = index * parameter.values.size() + *position;
  }
  if (shape_->rows.empty()) return index;

  std::vector<uint32_t>& order = shape_->row_order;
  const auto row = [&](uint32_t i) { return shape_->Row(i); };
  const auto before = [](std::span<const uint32_t> a, std::span<const uint32_t> b) {
    return std::ranges::lexicographical_compare(a, b);
  };
  std::call_once(shape_->rows_sorted, [&] {
    order.resize(size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, before, row);
  });
  const auto found =
      std::ranges::lower_bound(order, std::span<const uint32_t>(positions), before, row);
  if (found == order.end() || !std::ranges::equal(row(*found), positions)) return {};
  return *found;
}

StatusOr<bool> Space::Allows(Index index) const {
  if (index >= size() || !shape_->constrained) return index < size();
  return Walker(*this).Allows(index);
}

StatusOr<Index> Space::Walk(Index from, size_t most, uint64_t effort,
                            std::vector<Index>& found) const {
  return Walker(*this).Walk(from, effort, [&](Index begin, Index end) {
    for (; begin < end && most > 0; --most) found.push_back(begin++);
    return begin;
  });
}

StatusOr<uint64_t> Space::Count() const { return Walker(*this).Count(); }

}  // namespace winnow
