#include "backends/command/placeholders.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/expression.h"
#include "core/suggestion.h"

namespace winnow::command {
namespace {

constexpr std::string_view kBuiltIn[] = {kArtifactName,     kProblemName,  kArchName,
                                         kComputeUnitsName, kChipletsName, kToolchainName};
constexpr std::string_view kAwkActions[] = {"print", "next",    "nextfile", "exit",
                                            "break", "getline", "continue", "return"};

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

bool Holds(const auto& names, std::string_view name) {
  return std::ranges::find(names, name) != std::ranges::end(names);
}

// Removes the characters at the start that satisfy `wanted`, and returns them.
std::string_view TakeWhile(std::string_view& text, bool (*wanted)(char)) {
  const std::string_view taken(text.begin(), std::ranges::find_if_not(text, wanted));
  text.remove_prefix(taken.size());
  return taken;
}

Status Unknown(std::string_view name, std::span<const std::string> names) {
  std::vector<std::string> known(names.begin(), names.end());
  known.insert(known.end(), std::begin(kBuiltIn), std::end(kBuiltIn));
  return BadInput("{{{0}}} names no parameter (write {{{{{0}}}}} to keep the braces); {1}", name,
                  Suggestion(name, known));
}

}  // namespace

std::optional<std::string> FactOf(const pb::DeviceClass& device, std::string_view name) {
  if (name == kArchName) return device.arch();
  if (name == kComputeUnitsName) return std::to_string(device.compute_units());
  if (name == kChipletsName) return std::to_string(device.chiplets());
  return std::nullopt;
}

StatusOr<Template> Template::Parse(std::string_view text, std::span<const std::string> names) {
  static const RE2 kFormat(R"(^(![rs]|:[<>^#+]?\d*(\.\d+)?[bdefgosx])\})");  // As in {N:03d}.
  static const RE2 kSpread(R"(\{\*([A-Za-z_]\w*)\})");
  Template parsed;
  if (std::string name; RE2::FullMatch(text, kSpread, &name)) {
    ASSIGN_OR_RETURN(parsed, Parse("{" + name + "}", names));
    parsed.spreads_ = true;
    return parsed;
  }
  while (!text.empty()) {
    const std::string_view before = TakeWhile(text, [](char c) { return c != '{'; });
    const std::string_view opening = TakeWhile(text, [](char c) { return c == '{'; });
    const std::string_view name = TakeWhile(text, IsNameCharacter);
    const std::string_view closing = TakeWhile(text, [](char c) { return c == '}'; });
    const bool known = Holds(names, name) || Holds(kBuiltIn, name);
    if (known && opening.size() == 1 && closing.empty() && !before.ends_with('$') &&
        RE2::PartialMatch(text, kFormat)) {
      return BadInput("{{{}}} takes no format; list the values as text, written as they should be",
                      name);
    }
    size_t depth = IsName(name) ? std::min(opening.size(), closing.size()) : 0;
    if (before.ends_with('$') && opening.size() == 1) depth = 0;
    if (depth == 1 && !known && Holds(kAwkActions, name)) depth = 0;

    const size_t consumed = depth - depth / 2;
    parsed.texts_.back().append(before).append(opening.substr(consumed));
    if (depth % 2 == 0) {
      parsed.texts_.back() += name;
    } else if (known) {
      parsed.names_.emplace_back(name);
      parsed.texts_.emplace_back();
    } else {
      return Unknown(name, names);
    }
    parsed.texts_.back() += closing.substr(consumed);
  }
  return parsed;
}

std::string Template::Expand(const Lookup& lookup) const {
  std::string text = texts_[0];
  for (size_t i = 0; i < names_.size(); ++i) text.append(lookup(names_[i])).append(texts_[i + 1]);
  return text;
}

void Template::AppendTo(std::vector<std::string>& arguments, const Lookup& lookup) const {
  std::string text = Expand(lookup);
  if (!spreads_) return arguments.push_back(std::move(text));
  for (const auto word : absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty())) {
    arguments.emplace_back(word);
  }
}

}  // namespace winnow::command
