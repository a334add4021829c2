#include "backends/rocmlir/db_update.h"

#include <absl/strings/str_split.h>

#include <set>

#include "backends/rocmlir/tuning_db.h"

namespace winnow::rocmlir {
namespace {

std::string KeyOf(const DbRow& row) {
  return fmt::format("{} {} {} {}", row.arch, row.compute_units, row.chiplets, row.key);
}

}  // namespace

StatusOr<size_t> KeepDbRows(std::string_view old, const Path& path, std::string& text) {
  const StatusOr<TuningDb> before = ParseTuningDb(old, path.string());
  if (!before.ok()) {
    // Every row names its chip, so text that names none is no damaged DB.
    if (old.find("gfx") == std::string_view::npos) return 0;
    return before.status();
  }
  ASSIGN_OR_RETURN(const TuningDb fresh, ParseTuningDb(text, path.string()));
  std::set<std::string> keys;
  for (const DbRow& row : fresh.rows) keys.insert(KeyOf(row));
  std::set<int> replaced;
  for (const DbRow& row : before->rows) {
    if (keys.contains(KeyOf(row))) replaced.insert(row.line);
  }
  const size_t kept = before->rows.size() - replaced.size();
  if (kept == 0 && before->warnings.empty()) return 0;

  std::string lines;
  bool current_layout = false;
  int number = 0;
  for (const auto piece : absl::StrSplit(absl::string_view(old.data(), old.size()), '\n')) {
    if (replaced.contains(++number) || piece.empty()) continue;
    // With its line ended, a row that was cut short would pass for a whole one.
    const bool cut_short = piece.end() == old.data() + old.size() && !before->warnings.empty() &&
                           (before->rows.empty() || before->rows.back().line != number);
    const std::string line = fmt::format("{}{}\n", cut_short ? "# " : "", std::string(piece));
    if (line.starts_with("# arch") || line.starts_with("arch")) {
      current_layout = line == kTuningDbHeader;
    }
    if (line.starts_with(kGeneratorFlagsNote)) current_layout = false;
    lines += line;
  }
  text.replace(0, current_layout ? kTuningDbHeader.size() : 0, lines);
  return kept;
}

}  // namespace winnow::rocmlir
