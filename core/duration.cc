#include "core/duration.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

#include <string>

namespace winnow {

StatusOr<Duration> ParseDuration(std::string_view text) {
  const std::string plain = absl::StrReplaceAll(absl::AsciiStrToLower(std::string(text)),
                                                {{" ", ""}, {"min", "m"}, {"sec", "s"}});
  absl::Duration duration;
  if (!absl::ParseDuration(plain, &duration)) {
    return BadInput(
        "'{}' is not a duration; write a number and a unit, as in 250ms, 30s, 10m or 2h", text);
  }
  if (duration < absl::Nanoseconds(1) || duration > absl::Hours(365 * 24)) {
    return BadInput("the duration '{}' must be above zero and at most a year", text);
  }
  return absl::ToChronoNanoseconds(duration);
}

}  // namespace winnow
