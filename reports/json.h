#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/value.h"

namespace winnow {

// Appends one JSON value to a string, placing the commas. It builds no tree and never reads back,
// so the string may be drained at any time.
class Json {
 public:
  explicit Json(std::string& out) : out_(out) {}

  Json& Object() { return Open('{'); }
  Json& EndObject() { return Close('}'); }
  Json& Array() { return Open('['); }
  Json& EndArray() { return Close(']'); }
  Json& Key(std::string_view name);
  // Puts what comes next on a line of its own.
  Json& Break();

  Json& Null() { return Literal("null"); }
  Json& Flag(bool flag) { return Literal(flag ? "true" : "false"); }
  Json& Count(uint64_t count);
  // Always reads back as a float: 2.0, not 2. Null if it is not finite.
  Json& Real(double real);
  Json& Reals(std::span<const double> reals);
  Json& Text(std::string_view text);
  Json& Texts(std::span<const std::string> texts);
  // A float that is not finite is written as text, as in "inf".
  Json& Any(const Value& value);

  // Into an object that is open.
  Json& Members(const Bindings& bindings);
  Json& Object(const Bindings& bindings) { return Object().Members(bindings).EndObject(); }

 private:
  Json& Literal(std::string_view text);
  Json& Open(char bracket);
  Json& Close(char bracket);

  std::string& out_;
  std::string_view separator_;  // Due before the next key or value.
};

}  // namespace winnow
