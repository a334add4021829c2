// One of perfRunner.py's CSV files, whichever revision wrote it. Columns are found by name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "os/file.h"

namespace winnow::rocmlir {

// What MLIR is compared with. The heading of each one's rate is its name and kLibraryEnding.
inline constexpr const char* kLibraries[] = {"MIOpen", "hipBLASLt", "CK", "rocBLAS"};
inline constexpr const char* kLibraryEnding = " TFlops (no MLIR Kernels)";

struct PerfColumn {
  enum Kind {
    kKey,  // Part of the problem.
    kText,
    kRate,  // In TFlops.
    kRatio,
    kFigure,
  };

  std::string name;
  Kind kind = kText;
  // By row. A column of keys or text has only texts, and any other only numbers, NaN for none.
  std::vector<std::string> texts;
  std::vector<double> numbers;
};

struct PerfTable {
  // Null if there is none.
  const PerfColumn* Find(std::string_view name) const;
  std::vector<const PerfColumn*> OfKind(PerfColumn::Kind kind) const;
  // "conv", "gemm", "attention", "gemm_gemm" or "conv_gemm".
  std::string_view operation() const;

  Path path;
  size_t rows = 0;
  std::vector<PerfColumn> columns;
};

// The result has at least one row, a DataType and a rate. Known headings get their usual spelling.
StatusOr<PerfTable> ReadPerfTable(const Path& path);
StatusOr<PerfTable> ParsePerfTable(std::string_view text, const Path& path);

}  // namespace winnow::rocmlir
