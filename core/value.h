#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace winnow {

// What a parameter or a problem's variable can hold.
using Value = std::variant<int64_t, double, bool, std::string>;

struct Binding {
  std::string name;
  Value value;

  bool operator==(const Binding&) const = default;
};

// A config, in parameter order; or a problem's variables.
using Bindings = std::vector<Binding>;

// As Python's str() prints it: 16, 0.5, True, and text without quotes.
std::string ToString(const Value& value);
// "TILE=16 UNROLL=4"
std::string ToString(const Bindings& bindings);

}  // namespace winnow
