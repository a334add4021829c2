// QuickTuningPerfconfigs.inc, through which the lists get into the compiler.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/rocmlir/quick/near_best.h"

namespace winnow::rocmlir {

inline constexpr const char* kTableFile =
    "mlir/include/mlir/Dialect/Rock/Tuning/QuickTuningPerfconfigs.inc";

// Edits only the pieces that it is asked to, and keeps the rest byte for byte.
class TableFile {
 public:
  // Empty text begins a new file.
  explicit TableFile(std::string text) : text_(std::move(text)) {}

  const std::string& text() const { return text_; }

  // Adds the list, or replaces it where it stands.
  Status Put(Operation operation, const QuickList& list);
  // Points `from` at each list of the type `to` that has none for `from`. Returns the new keys.
  StatusOr<std::vector<std::string>> Alias(const std::string& from, const std::string& to);

 private:
  // Replaces from `opening` to the end of the line with `closing`, or else adds to the region.
  Status Replace(const std::string& opening, const std::string& closing, const std::string& region,
                 const std::string& piece);
  // At the region's end.
  Status Add(const std::string& region, const std::string& lines);
  std::string WithOwnEndings(const std::string& lines) const;

  std::string text_;
};

}  // namespace winnow::rocmlir
