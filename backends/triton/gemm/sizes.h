// tune_gemm's input.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/status.h"
#include "core/value.h"
#include "os/file.h"

namespace winnow::gemm {

inline constexpr size_t kMostSizes = 20'000;

// C = A (m x k) * B (k x n). C is row-major.
struct Size {
  // "TN": 'T' for a row-major operand.
  std::string Trans() const { return {row_major_a ? 'T' : 'N', row_major_b ? 'T' : 'N'}; }

  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  bool row_major_a = true;
  bool row_major_b = true;
  Bindings config;    // Empty, or in the order of Keys().
  std::string place;  // "sizes.yaml:3"
};

// A YAML list of at least one map. With `configs`, each must have its own; without, those keys are
// not looked at.
StatusOr<std::vector<Size>> ReadSizeFile(const Path& path, bool configs);

}  // namespace winnow::gemm
