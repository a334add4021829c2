#include "backends/triton/imports.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <vector>

namespace winnow {
namespace {

constexpr size_t kMostModules = 10'000;
constexpr uint64_t kMostBytes = 64 << 20;

// The first word of each item of "a.b as c, (d, e)".
std::vector<std::string> Names(const std::string& list) {
  static const RE2 item(R"((?:^|,)(?:[\s(\\]|#.*)*([\w.]+))", RE2::Latin1);
  std::vector<std::string> names;
  re2::StringPiece rest(list);
  for (std::string name; RE2::FindAndConsume(&rest, item, &name);) names.push_back(name);
  return names;
}

// The files that importing a dotted name from `directory` runs.
void AddFiles(Path directory, const std::string& dotted, std::vector<Path>& files) {
  const std::vector<std::string> parts = absl::StrSplit(dotted, '.', absl::SkipEmpty());
  for (const std::string& part : parts) {
    directory /= part;
    for (const Path& file : {directory / "__init__.py", Path(directory.native() + ".py")}) {
      if (IsFile(file)) files.push_back(file);
    }
  }
}

StatusOr<std::vector<Path>> ImportsOf(const Path& file, const std::vector<Path>& roots) {
  static const RE2 statement(
      R"((?:^|[\r\n;:]|\xef\xbb\xbf)[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]*)?import\b[ \t]*)"
      R"((\([^)]*\)|(?:\\\r?\n|[^\r\n;#])*))",
      RE2::Latin1);
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, kMostBytes));
  std::vector<Path> files;
  re2::StringPiece rest(text);
  for (std::string dots, module, list;
       RE2::FindAndConsume(&rest, statement, &dots, &module, &list);) {
    Path package = file;
    for (size_t up = 0; up < dots.size(); ++up) package = package.parent_path();
    if (!dots.empty() && module.empty() && IsFile(package / "__init__.py")) {
      files.push_back(package / "__init__.py");
    }
    for (const Path& root : dots.empty() ? roots : std::vector{package}) {
      AddFiles(root, module, files);
      for (const std::string& name : Names(list))
        AddFiles(root, fmt::format("{}.{}", module, name), files);
    }
  }
  return files;
}

}  // namespace

Status FindImports(SourceTree& tree) {
  std::vector<Path> roots = {tree.source.parent_path()};
  Path above = roots[0];
  while (above.has_relative_path() && IsFile(above / "__init__.py")) above = above.parent_path();
  if (above != roots[0]) roots.push_back(above);
  tree.include_directories = roots;

  std::vector<Path> pending = {tree.source};
  for (const Path& file : tree.headers) {
    if (file.extension() == ".py") pending.push_back(file);
  }
  while (!pending.empty()) {
    ASSIGN_OR_RETURN(const std::vector<Path> files, ImportsOf(pending.back(), roots));
    pending.pop_back();
    for (const Path& file : files) {
      if (file != tree.source && tree.headers.insert(file).second) pending.push_back(file);
    }
    if (tree.headers.size() > kMostModules) {
      return BadInput("{} imports over {} local modules", tree.source.string(), kMostModules);
    }
  }
  return OkStatus();
}

}  // namespace winnow
