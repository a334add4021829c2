#include "core/suggestion.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace winnow {
namespace {

// Levenshtein's, ignoring letter case.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t change = absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]) ? 0 : 1;
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + change}));
    }
  }
  return row.back();
}

}  // namespace

std::string Suggestion(std::string_view unknown, std::span<const std::string> known) {
  constexpr size_t kLongestCompared = 64;
  constexpr size_t kMostListed = 30;
  if (known.empty()) return "there are none to choose from";

  const std::string* nearest = nullptr;
  size_t least = std::min<size_t>(unknown.size() / 2, 3) + 1;
  for (const std::string& name : known) {
    const size_t distance = EditDistance(unknown.substr(0, kLongestCompared),
                                         std::string_view(name).substr(0, kLongestCompared));
    if (distance < least) {
      least = distance;
      nearest = &name;
    }
  }
  if (nearest != nullptr) return fmt::format("did you mean '{}'?", *nearest);
  return fmt::format("the choices are {}{}",
                     fmt::join(known.first(std::min(known.size(), kMostListed)), ", "),
                     known.size() > kMostListed ? ", ..." : "");
}

}  // namespace winnow
