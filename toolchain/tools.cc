#include "toolchain/tools.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

namespace winnow {
namespace {

void Prepend(const Path& directory, std::string& search_path) {
  search_path = directory.string() + (search_path.empty() ? "" : ":") + search_path;
}

// The other entries would mean the case's directory, which is not what the worker's user meant.
std::string AbsoluteEntries(const std::string& search_path) {
  const std::vector<std::string> entries = absl::StrSplit(
      search_path, ':', [](absl::string_view entry) { return !entry.empty() && entry[0] == '/'; });
  return entries.empty() ? "/usr/local/bin:/usr/bin:/bin" : absl::StrJoin(entries, ":");
}

}  // namespace

Environment Tools::Over(Environment environment) const {
  for (const auto& [name, value] : variables) environment[name] = value;
  if (root.empty()) return environment;
  Prepend(root / "bin", environment["PATH"]);
  for (const char* name : {"lib64", "lib"}) Prepend(root / name, environment["LD_LIBRARY_PATH"]);
  return environment;
}

std::vector<std::string> Tools::Wrapped(std::vector<std::string> command) const {
  command.insert(command.begin(), wrapper.begin(), wrapper.end());
  return command;
}

std::string Tools::Expand(std::string_view text) const {
  return absl::StrReplaceAll(std::string(text),
                             {{std::string(kToolchainPlaceholder), root.native()}});
}

std::string Tools::Abstract(std::string_view text) const {
  return absl::StrReplaceAll(std::string(text),
                             {{root.native(), std::string(kToolchainPlaceholder)}});
}

bool Tools::Holds(const Path& file) const {
  std::error_code error;
  return !root.empty() && canonical(file, error).native().starts_with((root / "").native());
}

Environment BasicEnvironment(const Environment& own) {
  Environment basic;
  for (const char* name :
       {"PATH", "HOME", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
        "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) {
    if (const auto found = own.find(name); found != own.end()) basic.insert(*found);
  }
  basic["PATH"] = AbsoluteEntries(basic["PATH"]);
  return basic;
}

std::optional<std::string> LoaderComplaint(const Exit& exit) {
  static const RE2 kComplaint(
      R"((?m)^(.+: (?:error while loading shared libraries: |symbol lookup error: |)"
      R"(version `.*' not found \(required by ).*))",
      RE2::Latin1);
  std::string line;
  if (exit.ok() || !RE2::PartialMatch(exit.output, kComplaint, &line)) return std::nullopt;
  return line;
}

std::string LastWords(const Exit& exit) {
  constexpr size_t kMost = 1000;
  std::string words = exit.output.substr(exit.output.size() - std::min(exit.output.size(), kMost));
  absl::StripAsciiWhitespace(&words);
  return words;
}

}  // namespace winnow
