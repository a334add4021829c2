// rocMLIR's tuning DB: tab-separated rows, each with the winner of one problem.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/rocmlir/problem.h"
#include "os/file.h"

namespace winnow::rocmlir {

inline constexpr uint64_t kLargestTuningDb = 256 << 20;
inline constexpr std::string_view kTuningDbHeader =
    "# arch\tnumCUs\tnumChiplets\ttestVector\tperfConfig\tTFlops\ttuningSpace\tcommitId\ttimestamp"
    "\tdurationSec\n";

// Begins a comment that names the generator's extra flags for the rows up to the next header.
inline constexpr std::string_view kGeneratorFlagsNote = "# rocmlir-gen-flags: ";

// What an older layout lacks is 0 or empty.
struct DbRow {
  std::string arch;
  int compute_units = 0;
  int chiplets = 0;
  std::string key;  // As the file spells it: a problem, or the path of an .mlir file.
  std::string perf_config;
  std::optional<double> tflops;
  std::string space;
  std::string commit;
  std::string timestamp;
  double seconds = 0;
  std::string generator_flags;  // With single spaces between them.
  int line = 0;

  // Whether it has the target's arch or bare chip, and its counts where it has any.
  bool IsFor(const Target& target) const;
};

struct TuningDb {
  std::vector<DbRow> rows;            // In the file's order. Each has a perf config.
  std::vector<std::string> warnings;  // "FILE:LINE: why it was passed over"
};

// Reads the current layout and every older one, mixed and with or without headers. A file that has
// lines but is no tuning DB is bad input; one that is absent is kNotFound.
StatusOr<TuningDb> ReadTuningDb(const Path& path);
StatusOr<TuningDb> ParseTuningDb(std::string_view text, std::string_view source);

// The Problem::Name of a key in any spelling. One that does not parse is its own name.
std::string NameOfKey(std::string_view key);

// The lines that come before rows which were tuned with these flags.
std::string FormatHeader(std::string_view generator_flags);
// With its line end. It is in the current layout, unless it has no CU count.
std::string FormatRow(const DbRow& row);

}  // namespace winnow::rocmlir
