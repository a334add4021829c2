#pragma once

#include <string>
#include <vector>

namespace winnow {

// Printable cells. The first row holds the headings, and all rows have its length.
using Table = std::vector<std::vector<std::string>>;

// Takes out the columns that have nothing but a heading.
void DropEmptyColumns(Table& table);

// A line for each row, in aligned columns.
std::string Aligned(const Table& table);

}  // namespace winnow
