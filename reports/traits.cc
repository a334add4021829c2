#include "reports/traits.h"

#include <fmt/format.h>

#include <algorithm>

#include "proto/convert.h"
#include "reports/config_text.h"
#include "reports/escape.h"

namespace winnow {
namespace {

constexpr size_t kMaxListed = 8;
constexpr size_t kMaxExtents = 14;

// Whether "from this value to that" means the same by position as by size.
bool IsOrdered(const Series& series) {
  const std::vector<Value>* list = series.list();
  return list == nullptr ||
         (!std::holds_alternative<std::string>(list->back()) && std::ranges::is_sorted(*list));
}

}  // namespace

Axes::Axes(const JobView& view, const Space& space) : axes_(space.parameters()) {
  const auto add = [&](std::string name, const auto& value_of) {
    std::vector<Value> values;
    for (const pb::Contest& contest : view.status().contests()) values.push_back(value_of(contest));
    std::vector<Value> distinct = values;
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    const Series& series =
        axes_.emplace_back(Parameter{std::move(name), Series(std::move(distinct))}).values;
    for (size_t at = 0; at < values.size(); ++at) {
      settings_[&view.status().contests(at)].push_back(series.Find(values[at]).value_or(0));
    }
  };
  const pb::Job& job = view.job();
  for (const std::string& name : VariableNames(job)) {
    add(name, [&](const pb::Contest& contest) {
      const auto& variables = job.problems(contest.problem()).variables();
      const auto found = std::ranges::find(variables, name, &pb::Binding::name);
      return found == variables.end() ? Value() : FromProto(found->value());
    });
  }
  add("problem",
      [&](const pb::Contest& contest) { return Value(job.problems(contest.problem()).name()); });
  add("device", [](const pb::Contest& contest) { return Value(Name(contest.device_class())); });
}

std::vector<uint32_t> Axes::PointOf(const Candidate& candidate) const {
  std::vector<uint32_t> point = candidate.space.PositionsAt(candidate.index);
  const std::vector<uint32_t>& setting = settings_.at(&candidate.contest);
  point.insert(point.end(), setting.begin(), setting.end());
  return point;
}

bool Traits::Extent::Holds(uint32_t position) const {
  return position >= low && position <= high &&
         (few.empty() || std::ranges::binary_search(few, position));
}

std::string Traits::Extent::Text(const Parameter& parameter) const {
  const auto& [name, series] = parameter;
  if (size() == 1) return ConfigText({{name, series[low]}});
  if (few.empty()) {
    return fmt::format("{} from {} to {}", Printable(name), ValueText(series[low]),
                       ValueText(series[high]));
  }
  std::vector<std::string> values;
  values.reserve(few.size());
  for (const uint32_t position : few) values.push_back(ValueText(series[position]));
  return fmt::format("{} in {{{}}}", Printable(name), fmt::join(values, ", "));
}

void Traits::AddFailure(std::span<const uint32_t> point) {
  for (size_t axis = extents_.size(); axis < point.size(); ++axis) {
    extents_.push_back({axis, {point[axis]}, point[axis], point[axis]});
  }
  for (Extent& extent : extents_) {
    const uint32_t position = point[extent.axis];
    if (extent.Holds(position)) continue;
    extent.low = std::min(extent.low, position);
    extent.high = std::max(extent.high, position);
    if (extent.few.empty() || extent.few.size() == kMaxListed) {
      extent.few.clear();
    } else {
      extent.few.insert(std::ranges::upper_bound(extent.few, position), position);
    }
  }
}

bool Traits::EndFailures(const Axes& axes) {
  std::erase_if(extents_, [&](const Extent& extent) {
    const Series& series = axes.all()[extent.axis].values;
    return extent.size() == series.size() || (extent.few.empty() && !IsOrdered(series));
  });
  std::ranges::stable_sort(extents_, {}, &Extent::size);
  if (extents_.size() > kMaxExtents) extents_.resize(kMaxExtents);
  return !extents_.empty();
}

void Traits::AddPass(std::span<const uint32_t> point) {
  uint32_t outside = 0;
  for (size_t at = 0; at < extents_.size(); ++at) {
    if (!extents_[at].Holds(point[extents_[at].axis])) outside |= 1U << at;
  }
  ++passes_[outside];
}

void Traits::Explain(const Axes& axes, pb::FailureGroup& group) const {
  const auto let_in = [&](uint32_t conditions) {
    uint64_t sum = 0;
    for (const auto& [outside, count] : passes_) sum += (outside & conditions) == 0 ? count : 0;
    return sum;
  };
  uint32_t kept = (1U << extents_.size()) - 1;
  const uint64_t sharing = let_in(kept);
  if (2 * sharing > let_in(0)) return;
  // The widest go first, since a long list of values is the likeliest to fit by chance.
  for (size_t at = extents_.size(); at-- > 0;) {
    if (let_in(kept & ~(1U << at)) == sharing) kept &= ~(1U << at);
  }
  group.set_passes_sharing(sharing);
  for (size_t at = 0; at < extents_.size(); ++at) {
    if ((kept >> at & 1) == 0) continue;
    group.add_shared(extents_[at].Text(axes.all()[extents_[at].axis]));
  }
}

}  // namespace winnow
