#include "backends/command/sources.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <functional>
#include <set>

#include "backends/headers.h"

namespace winnow::command {
namespace {

std::vector<std::string> AllWords(std::span<const std::string> arguments) {
  std::vector<std::string> words;
  for (const std::string& argument : arguments) {
    std::ranges::move(WordsOf(argument), std::back_inserter(words));
  }
  return words;
}

std::set<std::string> Captures(const std::string& text, const RE2& pattern) {
  std::set<std::string> found;
  re2::StringPiece rest(text);
  for (std::string one; RE2::FindAndConsume(&rest, pattern, &one);) found.insert(one);
  return found;
}

}  // namespace

std::vector<std::string> WordsOf(const std::string& argument) {
  std::vector<std::string> words =
      absl::StrSplit(argument, absl::ByAnyChar(" \t\r\n;|&()<>`'\"="), absl::SkipEmpty());
  if (words != std::vector{argument}) words.insert(words.begin(), argument);
  return words;
}

bool IsSourceName(const std::string& name) {
  static const RE2 kSource(
      R"(.*\.(c|cc|cpp|cxx|cu|cuh|hip|cl|h|hpp|f90|rs|go|ll|mlir|py|sh|bash|awk|pl|rb|js|lua|jl|R))");
  return RE2::FullMatch(name, kSource);
}

std::vector<Path> NamedInputs(std::span<const std::string> arguments) {
  static const RE2 kBuilt(R"(.*\.(o|a|so|jar))");
  static const RE2 kRedirected(R"re(<\s*(/[^\s;|&()<>"']+))re");
  static const RE2 kRedirectedInQuotes(R"re(<\s*["'](/[^"']+))re");
  std::set<std::string> names;
  for (const std::string& argument : arguments) {
    names.merge(Captures(argument, kRedirected));
    names.merge(Captures(argument, kRedirectedInQuotes));
  }
  std::set<std::string> directories;
  std::set<std::string> libraries;
  std::string before;
  for (const std::string& word : AllWords(arguments)) {
    if (word.starts_with("@/")) names.insert(word.substr(1));
    if (word.starts_with("-L/")) directories.insert(word.substr(2));
    if (word.starts_with("-l")) libraries.insert(word.substr(2));
    if (word.starts_with('/') && before == "-L") directories.insert(word);
    if (word.starts_with('/') && (IsSourceName(word) || RE2::FullMatch(word, kBuilt)))
      names.insert(word);
    before = word;
  }
  for (const std::string& directory : directories) {
    for (const std::string& library : libraries) {
      for (const char* kind : {"a", "so"}) {
        names.insert(fmt::format("{}/lib{}.{}", directory, library, kind));
      }
    }
  }
  // What the kernel makes up, such as /proc/uptime, differs from one reading to the next.
  std::erase_if(names, [](const std::string& name) {
    return name.starts_with("/proc/") || name.starts_with("/sys/") ||
           name.starts_with("/dev/std") || !IsFile(name);
  });
  return {names.begin(), names.end()};
}

StatusOr<std::string> DigestIncludes(const pb::Job& job, const Path& files,
                                     std::span<const Path> inputs,
                                     std::span<const std::string> arguments,
                                     const Environment& environment) {
  std::vector<std::string> sources(inputs.begin(), inputs.end());
  for (const pb::File& file : job.files()) sources.push_back(file.name());
  std::erase_if(sources, std::not_fn(IsSourceName));

  std::vector<std::string> options = AllWords(arguments);
  std::erase_if(options, [&](const std::string& word) {
    std::error_code ignored;
    return !word.starts_with('-') && !is_directory(files / word, ignored);
  });
  std::vector<Path> directories;
  for (const auto& [name, value] : environment) {
    if (name != "CPATH" && !name.ends_with("_INCLUDE_PATH")) continue;
    const std::vector<std::string> entries = absl::StrSplit(value, ':');
    for (const std::string& entry : entries) directories.push_back(files / entry);
  }
  return DigestWithHeaders(files, sources, options, std::move(directories));
}

}  // namespace winnow::command
