#pragma once

#include <string>
#include <string_view>

#include "process/launcher.h"
#include "process/terminal.h"
#include "proto/records.pb.h"

namespace winnow::rocmlir {

inline constexpr const char* kTuningDriver = "rocmlir-tuning-driver";

// Fails if the launch ended in a way that no config can be blamed for, as when a tool is missing.
Status CheckStarted(const Launch& launch, const Exit& exit);

// Of `tool`, which ended badly. Its outcome is `outcome`, unless it ran out of time.
pb::Failure FailureOf(const Exit& exit, std::string_view tool, pb::Outcome outcome,
                      std::string stage);
pb::Failure Inapplicable();

// By what the tuning driver said.
bool FailedToCompile(const Exit& exit);
bool FoundNothingApplicable(const Exit& exit);
// Of a driver that was to time one config, and printed no result. It `compiles` unless it was
// given a bundle.
pb::Failure Diagnose(const Viewed& viewed, bool compiles);

// As a shell would take it.
std::string PipeText(const std::vector<Argv>& pipe);

}  // namespace winnow::rocmlir
