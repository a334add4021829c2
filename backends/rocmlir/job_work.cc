#include "backends/rocmlir/job_work.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "backends/rocmlir/gpus.h"
#include "backends/rocmlir/job.h"
#include "backends/rocmlir/mlir_inputs.h"
#include "backends/rocmlir/problem_table.h"
#include "core/arch.h"
#include "proto/listing.h"
#include "reports/escape.h"

namespace winnow::rocmlir {

const std::vector<std::string>& SpaceChoices() {
  static const std::vector<std::string> kChoices = {"quick", "full", "exhaustive", "greedy",
                                                    "lfbo"};
  return kChoices;
}

pb::Rocmlir::Verification VerificationNamed(const std::string& reference) {
  pb::Rocmlir::Verification verification = pb::Rocmlir::USUAL;
  pb::Rocmlir::Verification_Parse(absl::AsciiStrToUpper(reference), &verification);
  return verification;
}

void AddGeneratorFlags(std::string_view text, pb::Rocmlir& work) {
  for (const std::string_view flag : Words(text)) work.add_generator_flags(std::string(flag));
}

std::string GeneratorFlagsOf(const pb::Rocmlir& work) {
  return fmt::to_string(fmt::join(work.generator_flags(), " "));
}

void SetWork(const pb::Rocmlir& work, pb::Job& job) {
  job.set_backend(kBackend);
  job.set_work(work.SerializeAsString());
  // A quick run must not take a full run's winner for its incumbent.
  job.set_subject(fmt::format("{} {}", kBackend, work.space()));
  job.set_db_subject(kBackend);
  if (job.space().parameters().empty()) SetListedSpace(kPerfConfig, job);
}

StatusOr<ListedProblem> AddModule(const Installation& tools, const std::string& name,
                                  const Path& file, Draft& draft) {
  if (!IsModule(name) || !IsPrintable(name)) {
    return BadInput("{}: name a file that ends in .mlir", Printable(name));
  }
  ASSIGN_OR_RETURN(Problem problem, ProblemOfModule(tools, file));
  draft.files[ModuleFileName(name)] = absolute(file);
  return ListedProblem{.problem = std::move(problem), .module = name};
}

StatusOr<std::string> ChipToLowerFor(const pb::Options& options) {
  for (const std::string& text : options.archs()) {
    if (const StatusOr<Arch> arch = ParseArch(text); arch.ok())
      return std::string(arch->chip->name);
  }
  ASSIGN_OR_RETURN(const Discovery found, ChooseGpus({}));
  if (found.gpus.empty()) return BadInput("there is no GPU here; name a chip with --arch");
  return TargetOf(found.gpus[0].device_class).chip();
}

std::string CommitOf(const Path& directory) {
  std::string commit;
  const StatusOr<Exit> exit = Launcher().Run({.pipe = {{"git", "rev-parse", "HEAD"}},
                                              .environment = OwnEnvironment(),
                                              .directory = directory,
                                              .on_line = [&](auto line) { commit = line; }});
  return exit.ok() && exit->ok() && std::ranges::all_of(commit, absl::ascii_isxdigit) ? commit : "";
}

}  // namespace winnow::rocmlir
