#include "backends/kernel/read_t1_field.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

namespace winnow {

T1Field T1Field::operator[](const std::string& key) const {
  T1Field member(*file_);
  member.json_ = nullptr;
  member.name_ = name_.empty() ? key : name_ + '.' + key;
  if (!*this || !json_->is_object()) return member;
  for (const auto& item : json_->items()) {
    if (absl::EqualsIgnoreCase(item.key(), key)) member.json_ = &item.value();
  }
  return member;
}

std::vector<T1Field> T1Field::Items() const {
  if (!is_list()) return *this ? std::vector{*this} : std::vector<T1Field>{};
  std::vector<T1Field> items(json_->size(), *this);
  for (size_t i = 0; i < items.size(); ++i) {
    items[i].json_ = &(*json_)[i];
    items[i].name_ += fmt::format("[{}]", i);
  }
  return items;
}

StatusOr<Value> T1Field::Scalar() const {
  if (!*this) return Error("it is missing; a T1 file needs it");
  std::optional<Value> value = ScalarOf(*json_);
  if (!value) return Error("expected text or a number, but found {:.40}", json_->dump());
  return *std::move(value);
}

StatusOr<std::string> T1Field::Text() const {
  ASSIGN_OR_RETURN(const Value value, Scalar());
  return ToString(value);
}

std::string T1Field::Word() const {
  return *this ? absl::AsciiStrToLower(Text().value_or("?")) : "";
}

std::string T1Field::Place() const {
  std::string line;
  if (*this && json_->is_string()) {
    const std::string_view text = file_->text;
    const std::string quoted = json_->dump();
    const size_t at = text.find(quoted);
    if (at != std::string_view::npos && at == text.rfind(quoted)) {
      line = fmt::format(":{}", 1 + std::ranges::count(text.substr(0, at), '\n'));
    }
  }
  return fmt::format("{}{}: {}", file_->path.string(), line, name_);
}

}  // namespace winnow
