#include "cli/scripts/tune_gemm_host.h"

#include <absl/strings/str_split.h>
#include <absl/time/clock.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "cli/console.h"
#include "device/discovery.h"
#include "process/launcher.h"
#include "proto/outcome.h"

namespace winnow {

StatusOr<std::string> UseOnlyGpus(std::span<const size_t> numbers) {
  ASSIGN_OR_RETURN(const Discovery found, FindGpus());
  if (found.gpus.empty()) {
    return Broken("no GPU was found; without one, give --arch with --dry-run or with --access.\n{}",
                  found.why_none);
  }
  EnvironmentChanges changes;
  for (const size_t number : numbers) {
    if (number >= found.gpus.size()) {
      return BadInput("there is no GPU {}; the visible ones are 0 to {}", number,
                      found.gpus.size() - 1);
    }
    const std::string first = Name(found.gpus[numbers[0]].device_class);
    if (const std::string name = Name(found.gpus[number].device_class); name != first) {
      return BadInput("GPU {} is a {}, and GPU {} a {}; tune for one kind at a time", numbers[0],
                      first, number, name);
    }
    for (const auto& [name, value] : found.gpus[number].environment) {
      std::optional<std::string>& list = changes[name];
      if (value) list = list ? *list + ',' + *value : *value;
    }
  }
  for (const auto& [name, value] : changes) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
  return found.gpus[numbers[0]].device_class.arch();
}

Path DefaultTuningFile() {
  std::vector<std::string> lines;
  const StatusOr<Exit> exit =
      Launcher().Run({.pipe = {{"git", "rev-parse", "HEAD", "--abbrev-ref", "HEAD"}},
                      .environment = OwnEnvironment(),
                      .on_line = [&](std::string_view line) { lines.emplace_back(line); }});
  std::string version;
  if (exit.ok() && exit->ok() && lines.size() == 2) {
    version = fmt::format("{:.100}@{:.7}_", lines[1], lines[0]);
    std::ranges::replace(version, '/', '_');
  }
  return fmt::format("output/tuning_results_{}{}.yaml", version,
                     absl::FormatTime("%m-%d-%Y-%H:%M:%S", absl::Now(), absl::LocalTimeZone()));
}

std::string WithoutRowsOf(const Path& path, const std::string& lines) {
  constexpr uint64_t kMostBytes = 64 << 20;
  if (!IsFile(path)) return lines;
  const std::set<std::string> present =
      absl::StrSplit(ReadFile(path, kMostBytes).value_or(""), '\n');
  std::string rest;
  for (const absl::string_view part : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    const std::string line(part);
    if (line.starts_with('#') || !present.contains(line)) rest += line + '\n';
  }
  return rest;
}

Status AppendLines(const Path& path, std::string_view lines) {
  if (std::error_code ignored; path == "-" || path == "/dev/stdout" || is_other(path, ignored)) {
    return WriteOutput(path, [&](const Sink& sink) { return sink(lines); });
  }
  ASSIGN_OR_RETURN(const Fd file, OpenFile(path, O_RDWR | O_CREAT | O_APPEND, 0666));
  char last = '\n';
  if (const off_t size = lseek(file.get(), 0, SEEK_END); size > 0) {
    std::ignore = pread(file.get(), &last, 1, size - 1);
  }
  return WriteAll(file.get(), (last == '\n' ? "" : "\n") + std::string(lines));
}

}  // namespace winnow
