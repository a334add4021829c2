#include "reports/table.h"

#include <algorithm>

namespace winnow {
namespace {

// A longer cell pushes the rest of its own row along, instead of widening every row.
constexpr size_t kMaxWidth = 100;

size_t Width(const std::string& cell) {
  return std::ranges::count_if(cell, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void DropEmptyColumns(Table& table) {
  for (size_t column = table[0].size(); column-- > 0;) {
    if (std::all_of(table.begin() + 1, table.end(),
                    [&](const auto& row) { return row[column].empty(); })) {
      for (auto& row : table) row.erase(row.begin() + column);
    }
  }
}

std::string Aligned(const Table& table) {
  std::vector<size_t> widths(table[0].size());
  for (const auto& row : table) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::clamp(Width(row[column]), widths[column], kMaxWidth);
    }
  }
  std::string text;
  for (const auto& row : table) {
    for (size_t column = 0; column < row.size(); ++column) {
      text.append(row[column])
          .append(2 + widths[column] - std::min(widths[column], Width(row[column])), ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace winnow
