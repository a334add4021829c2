#include "reports/json.h"

#include <fmt/format.h>

#include <cmath>

#include "reports/escape.h"

namespace winnow {

Json& Json::Key(std::string_view name) {
  Text(name);
  separator_ = ": ";
  return *this;
}

Json& Json::Break() {
  separator_ = separator_.starts_with(',') ? ",\n" : "\n";
  return *this;
}

Json& Json::Count(uint64_t count) { return Literal(fmt::format_int(count).c_str()); }

Json& Json::Real(double real) { return std::isfinite(real) ? Literal(ToString(real)) : Null(); }

Json& Json::Reals(std::span<const double> reals) {
  Array();
  for (const double real : reals) Real(real);
  return EndArray();
}

Json& Json::Text(std::string_view text) {
  Literal("");
  AppendJsonString(text, out_);
  return *this;
}

Json& Json::Texts(std::span<const std::string> texts) {
  Array();
  for (const std::string& text : texts) Text(text);
  return EndArray();
}

Json& Json::Any(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    return Literal(fmt::format_int(*integer).c_str());
  }
  if (const auto* text = std::get_if<std::string>(&value)) return Text(*text);
  if (const auto* flag = std::get_if<bool>(&value)) return Flag(*flag);
  const double real = std::get<double>(value);
  return std::isfinite(real) ? Real(real) : Text(ToString(value));
}

Json& Json::Members(const Bindings& bindings) {
  for (const auto& [name, value] : bindings) Key(name).Any(value);
  return *this;
}

Json& Json::Literal(std::string_view text) {
  out_.append(separator_).append(text);
  separator_ = ", ";
  return *this;
}

Json& Json::Open(char bracket) {
  Literal({&bracket, 1});
  separator_ = "";
  return *this;
}

Json& Json::Close(char bracket) {
  separator_ = separator_.ends_with('\n') ? "\n" : "";
  return Literal({&bracket, 1});
}

}  // namespace winnow
