#pragma once

#include <memory>
#include <string>

#include "backends/backend.h"
#include "backends/command/case_directory.h"
#include "backends/command/plan.h"
#include "backends/command/programs.h"
#include "process/launcher.h"

namespace winnow::command {

// What one trial uses of its workload, which outlives it.
struct CaseContext {
  const pb::Job& job;
  const Plan& plan;
  const Programs& programs;
  Launcher& launcher;
  CaseDirectories& directories;
  const pb::Problem& problem;
  const Placement& placement;
  const EnvironmentChanges& card;  // Leaves a process the placement's GPU and no other.
};

std::unique_ptr<Trial> StartCase(const CaseContext& context, Bindings config);

}  // namespace winnow::command
