#include "core/arch.h"

#include <absl/strings/ascii.h>

#include <string>

namespace winnow {

bool ArchMatches(std::string_view wanted, std::string_view arch) {
  const std::string name = absl::AsciiStrToLower(std::string(wanted));
  const std::string_view chip = arch.substr(0, arch.find(':'));
  // An AMD chip's name ends with one character each for its minor version and its stepping.
  const bool family = chip.starts_with("gfx") && name == chip.substr(0, chip.size() - 2);
  return name == arch || name == chip || family;
}

}  // namespace winnow
