#include "backends/job_parts.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

namespace winnow {
namespace {

constexpr size_t kMaxParts = 200;
constexpr size_t kMaxArchs = 32;

Status ReadArchs(const Section& table, std::vector<std::string>& archs) {
  if (!table.Has("arch")) return OkStatus();
  archs.clear();
  RETURN_IF_ERROR(table.Get("arch", archs));
  const auto is_chip = [](const std::string& arch) {
    return !arch.empty() &&
           std::ranges::all_of(arch, [](char c) { return absl::ascii_isgraph(c) && c != ','; });
  };
  if (archs.empty() || archs.size() > kMaxArchs || !std::ranges::all_of(archs, is_chip) ||
      std::set(archs.begin(), archs.end()).size() != archs.size()) {
    return table.Error("arch", R"(list 1 to {} different chips, as in ["gfx942", "gfx12"])",
                       kMaxArchs);
  }
  return OkStatus();
}

StatusOr<JobPart> ReadPart(const Path& path, const Section& top, const Section& table) {
  JobPart part{.table = table, .toolchain = table.Has("toolchain") ? table : top};
  RETURN_IF_ERROR(ReadArchs(top, part.archs));
  RETURN_IF_ERROR(ReadArchs(table, part.archs));
  RETURN_IF_ERROR(table.Get("db_suffix", part.db_suffix));
  if (table.Has("job")) {
    RETURN_IF_ERROR(table.Allow({"job", "name", "arch", "db_suffix", "toolchain"}));
    RETURN_IF_ERROR(table.Get("job", part.name));
    part.file = path.parent_path() / part.name;
    const Path bare = Path(part.name).lexically_normal().replace_extension();
    part.name = bare.filename() == "job" && bare.has_parent_path() ? bare.parent_path() : bare;
    RETURN_IF_ERROR(table.Get("name", part.name));
  } else if (table.Has("name")) {
    RETURN_IF_ERROR(table.Get("name", part.name));
  }
  if (!part.name.empty()) return part;
  return table.Error("name", R"(a part needs job = "FILE", or a name and the keys of a job)");
}

}  // namespace

std::string DefaultJobName(const Path& file) {
  std::error_code ignored;
  const Path folder = canonical(absolute(file, ignored).parent_path(), ignored).filename();
  return file.stem() == "job" && !folder.empty() ? folder : file.stem();
}

std::span<const std::string> PartKeys() {
  static const std::vector<std::string> keys = {"arch", "db_suffix", "job"};
  return keys;
}

StatusOr<std::optional<JobParts>> ReadJobParts(const Path& path) {
  // A pipe can be read only once, and is left to the reader of one job.
  if (!IsFile(path)) return std::nullopt;
  ASSIGN_OR_RETURN(const Section top, Section::Load(path));
  if (!top.Has("parts")) return std::nullopt;
  RETURN_IF_ERROR(top.Allow({"name", "arch", "toolchain", "parts"}));
  JobParts file{.name = DefaultJobName(path)};
  RETURN_IF_ERROR(top.Get("name", file.name));
  ASSIGN_OR_RETURN(const std::vector<Section> tables, top.Tables("parts"));
  if (tables.empty() || tables.size() > kMaxParts) {
    return top.Error("parts", "a file can have 1 to {} parts", kMaxParts);
  }
  for (const Section& table : tables) {
    ASSIGN_OR_RETURN(JobPart part, ReadPart(path, top, table));
    if (std::ranges::count(file.parts, part.name, &JobPart::name) > 0) {
      return table.Error("name", "two parts are named '{}'; give one another name", part.name);
    }
    file.parts.push_back(std::move(part));
  }
  return file;
}

}  // namespace winnow
