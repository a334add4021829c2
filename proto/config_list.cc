#include "proto/config_list.h"

#include <map>
#include <utility>

#include "proto/convert.h"

namespace winnow {

Index ConfigList::Add(std::span<const Value> config) {
  numbers_.resize(config.size());
  std::vector<uint32_t> row(config.size());
  for (size_t i = 0; i < row.size(); ++i) {
    row[i] = numbers_[i].try_emplace(config[i], numbers_[i].size()).first->second;
  }
  return indices_.try_emplace(std::move(row), indices_.size()).first->second;
}

pb::Space ConfigList::ToSpace(std::span<const std::string> names) const {
  pb::Space space;
  std::vector<std::vector<uint32_t>> positions;  // By parameter and number.
  for (size_t i = 0; i < numbers_.size(); ++i) {
    pb::Parameter& parameter = *space.add_parameters();
    parameter.set_name(names[i]);
    positions.emplace_back(numbers_[i].size());
    for (const auto& [value, number] : std::map(numbers_[i].begin(), numbers_[i].end())) {
      positions[i][number] = parameter.values_size();
      *parameter.add_values() = ToProto(value);
    }
  }
  space.mutable_rows()->Resize(indices_.size() * names.size(), 0);
  for (const auto& [row, index] : indices_) {
    for (size_t i = 0; i < row.size(); ++i) {
      space.set_rows(index * row.size() + i, positions[i][row[i]]);
    }
  }
  return space;
}

}  // namespace winnow
