#include "reports/ir_tree.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <tuple>

#include <unordered_map>
#include <utility>
#include "reports/artifacts.h"

namespace winnow {
namespace {

// One level of nesting. MLIR finishes one operation's passes before it begins the next's.
struct Level {
  size_t place;  // Of the operation among its siblings.
  std::string folder;
  int64_t counter;  // The number of the operation's latest dump.

  auto operator<=>(const Level&) const = default;
};

struct Dump {
  Path folder;
  std::string tool;
  std::string operation;
  std::string pass;
  std::vector<Level> levels;  // Outermost first.
  bool before = false;
  bool failed = false;
  std::string_view ir;
};

std::optional<Dump> ParseDump(const Path& path, std::string_view contents) {
  static const RE2 kName(R"(((?:\d{1,9}_)+)(.*)\.mlir)", RE2::Latin1);
  static const RE2 kHeading(R"(// -----// IR Dump (Before|After) .*?( Failed)? \([^ ]*\).*)",
                            RE2::Latin1);
  Dump dump{.folder = path.parent_path()};
  const size_t newline = std::min(contents.find('\n'), contents.size());
  std::string numbers;
  std::string when;
  std::string failed;
  if (!RE2::FullMatch(path.filename().native(), kName, &numbers, &dump.pass) ||
      !RE2::FullMatch(std::string(contents.substr(0, newline)), kHeading, &when, &failed)) {
    return std::nullopt;
  }
  dump.before = when == "Before";
  dump.failed = !failed.empty();
  dump.ir = contents.substr(std::min(newline + 1, contents.size()));
  while (dump.ir.ends_with('\n')) dump.ir.remove_suffix(1);

  const std::vector<std::string> counters = absl::StrSplit(numbers, '_', absl::SkipEmpty());
  dump.levels.resize(counters.size());
  Path above = dump.folder;
  for (size_t at = counters.size(); at-- > 0; above = above.parent_path()) {
    dump.levels[at] = {0, above.filename(), std::stoll(counters[at])};
  }
  dump.tool = above.filename();
  dump.operation = above.empty() ? dump.folder : dump.folder.lexically_relative(above);
  return dump;
}

bool Broke(const std::vector<const Dump*>& dumps) {
  const size_t begun = std::ranges::count(dumps, true, &Dump::before);
  return std::ranges::any_of(dumps, &Dump::failed) || 2 * begun > dumps.size();
}

// An ancestor's counter is 0 both before its first pass and within it. Of an operation's dumps,
// finds the number from which they are within: those of a pass that broke, since nothing begins
// after that, or else the inliner's own canonicalisations.
int64_t FirstWithin(const std::string& ancestors_pass, std::vector<const Dump*> own) {
  const auto number = [](const Dump* dump) { return dump->levels.back().counter; };
  std::erase_if(own, [](const Dump* dump) {
    return dump->levels.size() < 2 || dump->levels.end()[-2].counter > 0;
  });
  const bool broke = Broke(own);
  std::ranges::sort(own, std::greater(), number);
  int64_t first = INT64_MAX;
  for (const Dump* dump : own) {
    const bool inlining = ancestors_pass == "inline" && dump->pass == "canonicalize";
    const bool breaking = broke && (dump == own[0] || (own[0]->failed && dump == own[1]));
    if (!inlining && !breaking) break;
    first = number(dump);
  }
  return first;
}

// Up to where an operation's name ends.
std::string_view Opening(std::string_view ir) {
  ir.remove_prefix(std::min(ir.find_first_not_of(' '), ir.size()));
  return ir.substr(0, ir.find_first_of("({\n"));
}

// Numbers the openings of the dumps' lines, in the order in which they first come.
std::unordered_map<std::string_view, size_t> Openings(const std::vector<const Dump*>& dumps) {
  std::unordered_map<std::string_view, size_t> openings;
  std::string_view previous;
  for (const Dump* dump : dumps) {
    if (std::exchange(previous, dump->ir) == dump->ir) continue;
    for (size_t at = 0; at < dump->ir.size();
         at = std::min(dump->ir.find('\n', at), dump->ir.size()) + 1) {
      openings.try_emplace(Opening(dump->ir.substr(at)), openings.size());
    }
  }
  return openings;
}

// File names do not say which of two sibling operations went first, but the IR of an ancestor does.
// The one that failed or never ended was the last.
void PlaceSiblings(std::vector<Dump>& dumps) {
  std::map<Path, std::vector<const Dump*>> by_folder;
  for (const Dump& dump : dumps) by_folder[dump.folder].push_back(&dump);
  std::map<Path, size_t> places;
  std::map<Path, std::unordered_map<std::string_view, size_t>> openings;  // By parent.
  for (const auto& [folder, own] : by_folder) {
    const auto parent = by_folder.find(folder.parent_path());
    if (parent == by_folder.end()) continue;
    const auto [known, fresh] = openings.try_emplace(parent->first);
    if (fresh) known->second = Openings(parent->second);
    places[folder] = known->second[Opening(own[0]->ir)];
  }
  for (const auto& [folder, own] : by_folder) {
    if (!Broke(own)) continue;
    for (Path up = folder; up.has_filename(); up = up.parent_path()) places[up] = SIZE_MAX;
  }
  std::map<Path, int64_t> within;
  for (const auto& [folder, own] : by_folder) {
    const auto parent = by_folder.find(folder.parent_path());
    if (parent == by_folder.end()) continue;
    const auto first = std::ranges::find_if(
        parent->second, [](const Dump* dump) { return dump->levels.back().counter == 0; });
    if (first != parent->second.end()) within[folder] = FirstWithin((*first)->pass, own);
  }
  for (Dump& dump : dumps) {
    const auto from = within.find(dump.folder);
    const bool is_within = from != within.end() && dump.levels.back().counter >= from->second;
    Path folder = dump.folder;
    for (size_t at = dump.levels.size(); at-- > 0; folder = folder.parent_path()) {
      Level& level = dump.levels[at];
      level.place = places[folder];
      // An ancestor's 0 also stands for "no dump yet", as it mostly does where dumps come in pairs.
      if (is_within && at + 2 == dump.levels.size()) continue;
      const auto own = by_folder.find(folder);
      if (at + 1 < dump.levels.size() && level.counter == 0 && own != by_folder.end() &&
          std::ranges::any_of(own->second, &Dump::before)) {
        level.counter = -1;
      }
    }
  }
}

}  // namespace

StatusOr<IrFiles> ReadIrFiles(const Path& directory) {
  IrFiles files;
  uint64_t room = kMaxExtractedBytes;
  uint64_t entries = 0;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(directory, error), end;
       !error && entry != end; entry.increment(error)) {
    if (++entries > kMaxExtractedEntries) {
      return BadInput("{} holds over {} files; name the directory of one case", directory.string(),
                      kMaxExtractedEntries);
    }
    if (entry->path().extension() != ".mlir" || !entry->is_regular_file(error)) continue;
    ASSIGN_OR_RETURN(std::string contents, ReadFile(entry->path(), room));
    room -= contents.size();
    files[entry->path().lexically_relative(directory)] = std::move(contents);
  }
  if (error) return BadInput("cannot read {}: {}", directory.string(), error.message());
  return files;
}

std::vector<IrPass> PassesIn(const IrFiles& files) {
  std::vector<Dump> dumps;
  for (const auto& [path, contents] : files) {
    if (std::optional<Dump> dump = ParseDump(path, contents)) dumps.push_back(*std::move(dump));
  }
  PlaceSiblings(dumps);
  std::ranges::sort(dumps, {}, [](const Dump& dump) { return std::tie(dump.tool, dump.levels); });

  std::vector<IrPass> passes;
  std::map<Path, std::vector<size_t>> begun;  // A pass may run others on its own operation.
  std::map<Path, std::string_view> latest;
  for (const Dump& dump : dumps) {
    std::vector<size_t>& open = begun[dump.folder];
    if (dump.before || open.empty() || passes[open.back()].name != dump.pass) {
      open.push_back(passes.size());
      IrPass& pass = passes.emplace_back(IrPass{dump.tool, dump.operation, dump.pass});
      pass.end = IrPass::End::kUnfinished;
      if (dump.before) {
        pass.before = dump.ir;
        continue;
      }
      if (latest.contains(dump.folder)) pass.before = latest[dump.folder];
    }
    IrPass& pass = passes[open.back()];
    open.pop_back();
    pass.after = latest[dump.folder] = dump.ir;
    pass.end = dump.failed ? IrPass::End::kFailed : IrPass::End::kPassed;
    // What was last seen of its ancestors is out of date.
    for (Path up = dump.folder.parent_path(); up.has_filename(); up = up.parent_path()) {
      latest.erase(up);
    }
  }
  return passes;
}

}  // namespace winnow
