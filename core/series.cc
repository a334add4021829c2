#include "core/series.h"

#include <cmath>
#include <utility>

namespace winnow {
namespace {

std::optional<int64_t> AsInteger(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return *integer;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr || std::trunc(*real) != *real || std::abs(*real) > 0x1p53) return {};
  return static_cast<int64_t>(*real);
}

}  // namespace

std::optional<uint64_t> Series::Range::Find(int64_t value) const {
  const __int128 distance = static_cast<__int128>(value) - start;
  if (step == 0 || distance % step != 0) return {};
  const __int128 position = distance / step;
  if (position < 0 || position >= count) return {};
  return static_cast<uint64_t>(position);
}

size_t Series::ByValue::operator()(const Value* value) const { return absl::Hash<Value>()(*value); }

Series::Series(std::vector<Value> values) {
  auto list = std::make_shared<List>();
  list->values = std::move(values);
  list_ = std::move(list);
}

std::optional<uint64_t> Series::Find(const Value& value) const {
  const std::optional<int64_t> integer = AsInteger(value);
  if (!list_) return integer ? range_.Find(*integer) : std::nullopt;

  std::call_once(list_->indexed, [&] {
    list_->firsts.reserve(list_->values.size());
    for (const Value& item : list_->values) list_->firsts.insert(&item);
  });
  const auto exactly = [&](const Value& wanted) -> std::optional<uint64_t> {
    const auto found = list_->firsts.find(&wanted);
    if (found == list_->firsts.end()) return {};
    return *found - list_->values.data();
  };
  if (auto position = exactly(value); position || !integer) return position;
  if (auto position = exactly(*integer)) return position;
  if (auto position = exactly(static_cast<double>(*integer))) return position;
  return *integer == 0 || *integer == 1 ? exactly(*integer == 1) : std::nullopt;
}

}  // namespace winnow
