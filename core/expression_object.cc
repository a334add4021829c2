#include "core/expression_object.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

namespace winnow::expression {

std::string_view Object::type_name() const {
  constexpr std::array kNames = {"int", "bool", "float", "str", "list", "tuple", "range", "error"};
  return kNames[kind];
}

Value Object::ToValue() const {
  if (kind == kInteger) return integer;
  if (kind == kFlag) return integer != 0;
  if (kind == kReal) return real;
  return std::string(text());
}

template <typename T>
const T* Heap::Copy(std::span<const T> items) {
  const size_t bytes = std::max<size_t>(items.size_bytes(), 1);
  bytes_ += bytes;
  T* copy = static_cast<T*>(memory_.allocate(bytes, alignof(T)));
  std::uninitialized_copy(items.begin(), items.end(), copy);
  return copy;
}

Object Heap::Sequence(Object::Kind kind, std::span<const Object> items) {
  if (items.size() > kMaxItems) return TooLong();
  if (!Spend(items.size())) return TooMuchWork();
  return {kind, static_cast<uint32_t>(items.size()), {.items = Copy(items)}};
}

Object Heap::Text(std::string_view text) {
  if (text.size() > kMaxItems) return TooLong();
  if (!Spend(text.size())) return TooMuchWork();
  return Object::Text({Copy<char>(text), text.size()});
}

Object Heap::Range(Series::Range range) {
  return {Object::kRange, 0, {.range = Copy<Series::Range>({&range, 1})}};
}

Object Heap::Error(std::string_view message) {
  return Object::Error({Copy<char>(message), message.size()});
}

bool Heap::Reclaim() {
  constexpr uint64_t kSlack = 1 << 20;
  most_bytes_ = std::max(most_bytes_, bytes_);
  earlier_bytes_ += std::exchange(bytes_, 0);
  // There is always room to keep a large constant, which would otherwise be built again each time.
  if (earlier_bytes_ < kSlack + 2 * most_bytes_) return false;
  memory_.release();
  earlier_bytes_ = 0;
  return true;
}

}  // namespace winnow::expression
