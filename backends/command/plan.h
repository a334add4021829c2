#pragma once

#include <string>
#include <utility>
#include <vector>

#include "backends/command/command.pb.h"
#include "backends/command/judge.h"
#include "backends/command/placeholders.h"
#include "core/status.h"
#include "process/environment.h"
#include "process/launcher.h"
#include "proto/job.pb.h"
#include "toolchain/tools.h"

namespace winnow::command {

// What {artifact} stands for in a case's directory.
inline constexpr std::string_view kArtifactFile = "winnow-artifact";

// A command job's work, parsed once for all of its cases on this worker.
struct Plan {
  struct Stage {
    std::vector<Argv> Expand(const Template::Lookup& lookup) const;

    pb::CommandStage spec;
    std::vector<std::vector<Template>> pipe;
    Patterns patterns;
  };

  // `own` is the worker's environment.
  static StatusOr<Plan> Make(const pb::Job& job, const Environment& own, Tools tools = {});

  // All that a case in `directory` gets, but for the choice of its GPU.
  Environment EnvironmentFor(const std::string& directory, const Template::Lookup& lookup) const;

  pb::CommandWork work;
  Tools tools;
  std::vector<Stage> stages;
  size_t timed = 0;       // The stage that a tune times.
  bool verifies = false;  // Whether anything can find a result wrong.
  Environment inherited;  // The variables that come from the worker.
  std::vector<std::pair<std::string, Template>> variables;
  std::string search_path;
  std::string files_digest;  // Any of the job's files may be read while a case runs.
};

// The position of the last stage of the kind "run", or -1.
int LastRunStage(const pb::CommandWork& work);

}  // namespace winnow::command
