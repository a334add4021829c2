#include "backends/kernel/read_t1_field.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

namespace winnow {

T1Field T1Field::operator[](const std::string& key) const {
  T1Field member(*file_);
  member.json_.reset();
  member.name_ = name_.empty() ? key : name_ + '.' + key;
  if (!*this || !json_->is_object()) return member;
  for (const auto [name, value] : simdjson::dom::object(*json_)) {
    if (absl::EqualsIgnoreCase({name.data(), name.size()}, key)) member.json_ = value;
  }
  return member;
}

std::vector<T1Field> T1Field::Items() const {
  if (!is_list()) return *this ? std::vector{*this} : std::vector<T1Field>{};
  std::vector<T1Field> items;
  for (const JsonNode node : simdjson::dom::array(*json_)) {
    T1Field& item = items.emplace_back(*this);
    item.json_ = node;
    item.name_ += fmt::format("[{}]", items.size() - 1);
  }
  return items;
}

StatusOr<Value> T1Field::Scalar() const {
  if (!*this) return Error("it is missing; a T1 file needs it");
  std::optional<Value> value = ScalarOf(*json_);
  if (!value) return Error("expected text or a number, but found {:.40}", simdjson::minify(*json_));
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
    const std::string quoted = simdjson::minify(*json_);
    const size_t at = text.find(quoted);
    if (at != std::string_view::npos && at == text.rfind(quoted)) {
      line = fmt::format(":{}", 1 + std::ranges::count(text.substr(0, at), '\n'));
    }
  }
  return fmt::format("{}{}: {}", file_->path.string(), line, name_);
}

}  // namespace winnow
