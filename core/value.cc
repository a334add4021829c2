#include "core/value.h"

#include <fmt/core.h>

namespace winnow {

std::string ToString(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "True" : "False";
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  // fmt chooses the digits and the notation as Python does, but leaves out the ".0".
  std::string text = fmt::format("{}", std::get<double>(value));
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text == "-nan" ? "nan" : text;
}

std::string ToString(const Bindings& bindings) {
  std::string text;
  for (const Binding& binding : bindings) {
    if (!text.empty()) text += ' ';
    text += binding.name + '=' + ToString(binding.value);
  }
  return text;
}

}  // namespace winnow
