#include "backends/rocmlir/sweeps/sweep_tools.h"

#include "backends/command/command.h"
#include "backends/rocmlir/build_directory.h"
#include "backends/rocmlir/tools.h"

namespace winnow::rocmlir {
namespace {

// These are variables of the job's toolchain, in which its shards may differ.
constexpr const char* kNamedBuild = "NAMED_BUILD";
constexpr const char* kLikelyBuild = "LIKELY_BUILD";
constexpr const char* kDialect = "DIALECT";

// Without the flags that no sweep passes.
std::string SpokenDialect(Dialect dialect) {
  dialect.sliding_window = dialect.split_k_key = false;
  dialect.trans_bias |= !dialect.triton();
  return ToString(dialect);
}

}  // namespace

StatusOr<SweepTools> SweepTools::Find(const Path& build_dir, bool elsewhere, bool triton) {
  if (elsewhere && !FindBuildDirectory(build_dir).ok()) {
    ASSIGN_OR_RETURN(const Dialect current, ParseDialect(triton ? "triton" : "rocmlir"));
    return SweepTools{build_dir, !build_dir.empty(), current};
  }
  ASSIGN_OR_RETURN(const Installation build, Installation::Open(build_dir));
  SweepTools tools{build.directory(), !build_dir.empty(), build.dialect()};
  if (!tools.dialect.triton()) return tools;
  // The tools read perf configs as they print them. If they print none, they are taken for current.
  const StatusOr<std::string> space = build.Output(build.LaunchOf({build.Tool(
      "rocmlir-gen", {"-operation", "gemm", "-t", "f16", "--arch", "gfx942", "-g", "1", "-m", "256",
                      "-k", "256", "-n", "256", "--emit-tuning-space=quick"})}));
  tools.bare_configs = space.ok() && space->starts_with("gemm:v");
  return tools;
}

void SweepTools::NoteIn(pb::Job& job) const {
  const auto note = [&](const char* name, const std::string& value) {
    pb::Toolchain::Variable& variable = *job.mutable_toolchain()->add_environment();
    variable.set_name(name);
    variable.set_value(value);
  };
  note(named ? kNamedBuild : kLikelyBuild, directory);
  note(kDialect, SpokenDialect(dialect));
}

StatusOr<std::unique_ptr<Workload>> OpenSweep(const pb::Job& job, const Workspace& workspace) {
  Environment notes = workspace.tools.variables;
  Path directory = notes[kNamedBuild];
  if (directory.empty() && !notes[kLikelyBuild].empty() && IsBuild(notes[kLikelyBuild]))
    directory = notes[kLikelyBuild];
  ASSIGN_OR_RETURN(const Installation build, Installation::Open(directory));
  // Its generator would refuse a flag, and that would pass for an invalid case.
  if (const std::string own = SpokenDialect(build.dialect()); own != notes[kDialect]) {
    return Broken(
        "the sweep is for tools of the dialect {}, and those in {} are {}; submit it from such a "
        "build",
        notes[kDialect], build.directory().string(), own);
  }
  Workspace found = workspace;
  found.tools = {.root = build.directory()};
  ASSIGN_OR_RETURN(found.tools.digest, build.Fingerprint());
  return OpenCommand(job, found);
}

}  // namespace winnow::rocmlir
