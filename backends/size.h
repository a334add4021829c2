#pragma once

#include <cstdint>
#include <string>

#include "core/status.h"

namespace winnow {

// The bytes in "512MiB" or "4GB".
StatusOr<uint64_t> ParseSize(const std::string& text);

}  // namespace winnow
