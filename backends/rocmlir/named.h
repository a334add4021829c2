// Looking values up by name. One that is absent is empty, or 0.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "core/value.h"
#include "proto/convert.h"

namespace winnow::rocmlir {

inline const pb::Value& Named(const BindingsProto& bindings, std::string_view name) {
  const auto found = std::ranges::find(bindings, name, &pb::Binding::name);
  return found == bindings.end() ? pb::Value::default_instance() : found->value();
}

inline std::string TextOf(const Bindings& bindings, std::string_view name) {
  const auto found = std::ranges::find(bindings, name, &Binding::name);
  return found == bindings.end() ? "" : winnow::ToString(found->value);
}

inline int64_t NumberOf(const Bindings& bindings, std::string_view name) {
  const auto found = std::ranges::find(bindings, name, &Binding::name);
  return found == bindings.end() ? 0 : std::get<int64_t>(found->value);
}

}  // namespace winnow::rocmlir
