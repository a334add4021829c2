#include "toolchain/equip.h"

#include "core/digest.h"
#include "process/launcher.h"
#include "process/shell_quote.h"
#include "process/user.h"

namespace winnow {
namespace {

// What is wrong with one worker's disk is not the job's fault: another's may be right.
StatusOr<Path> FindInstalled(const pb::Toolchain& toolchain, ToolCache& cache,
                             const std::stop_token& stop) {
  std::error_code error;
  Path root = canonical(Path(toolchain.path()), error);
  if (error) return Broken("it has no {}: {}", toolchain.path(), error.message());
  RETURN_IF_ERROR(CheckReachable(root));
  const StatusOr<std::string> found = cache.Fingerprint(root, stop);
  if (!found.ok()) return Broken("{}", Message(found.status()));
  if (*found == toolchain.fingerprint()) return root;
  return Broken("its {} has the fingerprint {}, and the job asks for {}", toolchain.path(), *found,
                toolchain.fingerprint());
}

// A wrapper's script or container image can change under the same name.
Status AddWrapperFiles(const Tools& tools, ToolCache& cache, const std::stop_token& stop,
                       Digest& digest) {
  for (const std::string& word : tools.wrapper) {
    std::error_code error;
    if (!word.starts_with('/') || !is_regular_file(Path(word), error) || tools.Holds(word))
      continue;
    const StatusOr<std::string> contents = cache.Fingerprint(word, stop);
    if (!contents.ok()) return Broken("the wrapper: {}", Message(contents.status()));
    digest.Add(*contents);
  }
  return OkStatus();
}

}  // namespace

StatusOr<Tools> Equip(const pb::Job& job, ToolCache& cache, const ToolRequest& request) {
  Tools tools;
  if (!job.has_toolchain()) return tools;
  pb::Toolchain toolchain = job.toolchain();
  if (!toolchain.path().empty()) {
    ASSIGN_OR_RETURN(tools.root, FindInstalled(toolchain, cache, request.stop));
  } else if (!toolchain.fingerprint().empty()) {
    ASSIGN_OR_RETURN(tools.loan, cache.Lend(toolchain.fingerprint(), request));
    std::error_code error;
    tools.root = canonical(*tools.loan, error);
    if (error) return Broken("cannot find {}: {}", tools.loan->string(), error.message());
  }
  if (tools.root.native().find(':') != std::string::npos) {
    return Broken("{} cannot be put on PATH; use a place with no colon", tools.root.string());
  }
  for (const pb::Toolchain::Variable& variable : toolchain.environment()) {
    tools.variables[variable.name()] = tools.Expand(variable.value());
  }
  for (const std::string& word : toolchain.wrapper()) tools.wrapper.push_back(tools.Expand(word));
  if (!tools.wrapper.empty() &&
      !FindProgram(tools.wrapper[0], tools.Over(BasicEnvironment(OwnEnvironment()))["PATH"])) {
    return Broken("it has no program {}, which is the toolchain's wrapper", tools.wrapper[0]);
  }

  toolchain.clear_path();
  toolchain.clear_check();
  Digest digest;
  RETURN_IF_ERROR(AddWrapperFiles(tools, cache, request.stop, digest));
  tools.digest = digest.Add(toolchain.SerializeAsString()).Hex();
  return tools;
}

Status PassKnownGoodCase(const pb::Job& job, const Tools& tools, const Path& files,
                         const Path& scratch, const std::stop_token& stop) {
  Argv check;
  for (const std::string& word : job.toolchain().check()) check.push_back(tools.Expand(word));
  if (check.empty() && tools.wrapper.empty()) return OkStatus();
  // A wrapper's first start may be slow, and here it can be stopped.
  if (check.empty()) check = {"sh", "-c", ":"};
  Launch launch = {.pipe = {tools.Wrapped(check)},
                   .environment = tools.Over(BasicEnvironment(OwnEnvironment())),
                   .directory = files,
                   .timeout = kWrapperTimeout};
  RETURN_IF_ERROR(MakeLentDirectory(scratch / "check"));
  launch.environment.emplace("TMPDIR", scratch / "check");
  ASSIGN_OR_RETURN(const Exit exit, Launcher().Run(launch, stop));
  if (exit.ok()) return OkStatus();
  const std::string words = tools.Abstract(LastWords(exit));
  return Broken("the toolchain's check, {}, {}{}{}{}", tools.Abstract(ShellQuote(check)),
                Describe(exit), words.empty() ? "" : ": ", words, RightsAdvice());
}

}  // namespace winnow
