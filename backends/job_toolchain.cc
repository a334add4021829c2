#include "backends/job_toolchain.h"

#include <absl/strings/ascii.h>

#include "backends/environment_table.h"
#include "core/expression.h"
#include "toolchain/manifest.h"
#include "toolchain/tools.h"

namespace winnow {
namespace {

bool HasDirectory(const Section& toolchain) {
  return toolchain.Has("directory") || toolchain.Has("path");
}

Status ReadDirectory(const Section& table, Draft& draft) {
  if (!table.Has("directory")) return OkStatus();
  if (table.Has("path")) {
    return table.Error("path",
                       "give either a directory, which travels with the job, or a path "
                       "that the workers have");
  }
  std::string name;
  RETURN_IF_ERROR(table.Get("directory", name));
  if (name.empty()) return table.Error("directory", "it is empty; name the tools' directory");
  draft.tools = table.directory() / name;
  if (std::error_code error; !is_directory(draft.tools, error)) {
    draft.unrunnable.Update(table.Error("directory",
                                        "{} is not a directory; paths start from the job file's",
                                        draft.tools.string()));
  }
  return OkStatus();
}

Status ReadPath(const Section& table, Draft& draft) {
  if (!table.Has("path")) {
    if (!table.Has("fingerprint")) return OkStatus();
    return table.Error("fingerprint", "it goes with a path; add one, or remove the fingerprint");
  }
  pb::Toolchain& toolchain = *draft.job.mutable_toolchain();
  RETURN_IF_ERROR(table.Get("path", *toolchain.mutable_path()));
  if (!toolchain.path().starts_with('/')) {
    return table.Error("path", "it must be absolute; to send tools along, write 'directory'");
  }
  if (table.Has("fingerprint")) {
    std::string& fingerprint = *toolchain.mutable_fingerprint();
    RETURN_IF_ERROR(table.Get("fingerprint", fingerprint));
    absl::StripAsciiWhitespace(&fingerprint);
    absl::AsciiStrToLower(&fingerprint);
    if (IsDigest(fingerprint)) return OkStatus();
    return table.Error("fingerprint", "give all 64 digits that `winnow fingerprint` prints");
  }
  draft.tools = toolchain.path();
  if (std::error_code error; !is_directory(draft.tools, error)) {
    draft.unrunnable.Update(
        table.Error("path",
                    "this machine has no directory {0}; run `winnow fingerprint {0}` on one that "
                    "has, and add fingerprint = \"...\"",
                    toolchain.path()));
  }
  return OkStatus();
}

Status CheckText(const Section& table, std::string_view key, const std::string& text,
                 bool has_directory) {
  if (has_directory || text.find(kToolchainPlaceholder) == text.npos) return OkStatus();
  return table.Error(key, "{} stands for the toolchain's directory or path; add one",
                     kToolchainPlaceholder);
}

Status ReadEnvironment(const Section& table, pb::Toolchain& toolchain) {
  const auto take = [&](const Section& variables, const std::string& name,
                        const std::string& text) {
    RETURN_IF_ERROR(CheckText(variables, name, text, HasDirectory(table)));
    if (name.ends_with("PATH") && text.find('$') != text.npos) {
      return variables.Error(name, "no shell reads this; list the directories in full");
    }
    pb::Toolchain::Variable& variable = *toolchain.add_environment();
    variable.set_name(name);
    variable.set_value(text);
    return OkStatus();
  };
  return ForEachVariable(table, take);
}

Status ReadCommand(const Section& table, std::string_view key,
                   google::protobuf::RepeatedPtrField<std::string>& command) {
  std::vector<std::string> words;
  RETURN_IF_ERROR(table.GetCommand(key, words));
  for (std::string& word : words) {
    RETURN_IF_ERROR(CheckText(table, key, word, HasDirectory(table)));
    command.Add(std::move(word));
  }
  return OkStatus();
}

}  // namespace

Status ReadToolchain(const Section& top, Draft& draft) {
  if (!top.Has("toolchain")) return OkStatus();
  ASSIGN_OR_RETURN(const Section table, top.Table("toolchain"));
  RETURN_IF_ERROR(
      table.Allow({"directory", "path", "fingerprint", "environment", "wrapper", "check"}));
  pb::Toolchain& toolchain = *draft.job.mutable_toolchain();
  RETURN_IF_ERROR(ReadDirectory(table, draft));
  RETURN_IF_ERROR(ReadPath(table, draft));
  RETURN_IF_ERROR(ReadEnvironment(table, toolchain));
  RETURN_IF_ERROR(ReadCommand(table, "wrapper", *toolchain.mutable_wrapper()));
  return ReadCommand(table, "check", *toolchain.mutable_check());
}

}  // namespace winnow
