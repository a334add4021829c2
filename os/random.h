#pragma once

#include <cstdint>
#include <random>

namespace winnow {

// From the system's entropy, so that no other process or machine draws the same.
inline uint64_t RandomId() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>()(entropy);
}

}  // namespace winnow
