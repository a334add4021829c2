#include "core/duration.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

#include <string>

namespace winnow {

StatusOr<Duration> ParseDuration(std::string_view text) {
  const std::string plain =
      absl::StrReplaceAll(absl::AsciiStrToLower(std::string(text)),
                          {{" ", ""}, {"days", "d"}, {"min", "m"}, {"sec", "s"}});
  absl::Duration duration;
  double days = 0;
  if (plain.ends_with('d') && absl::SimpleAtod(plain.substr(0, plain.size() - 1), &days)) {
    duration = absl::Hours(24) * days;
  } else if (!absl::ParseDuration(plain, &duration)) {
    return BadInput(
        "'{}' is not a duration; write a number and a unit, as in 250ms, 30s, 10m, 2h or 7d", text);
  }
  if (duration < absl::Nanoseconds(1) || duration > absl::Hours(10 * 366 * 24)) {
    return BadInput("the duration '{}' must be above zero and at most ten years", text);
  }
  return absl::ToChronoNanoseconds(duration);
}

}  // namespace winnow
