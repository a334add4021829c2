// The parts of making a rocMLIR job that a job file and a command's flags share.
#pragma once

#include <string>
#include <vector>

#include "backends/draft.h"
#include "backends/rocmlir/expansion.h"
#include "backends/rocmlir/rocmlir.pb.h"

namespace winnow::rocmlir {

class Installation;

// A quick-tuning list may take any config within 10% of a problem's best TFlops.
inline constexpr double kQuickTuneMargin = 1 / 0.9;

const std::vector<std::string>& SpaceChoices();
// "none", "cpu" or "gpu"; or empty, for the usual one.
pb::Rocmlir::Verification VerificationNamed(const std::string& reference);

// Each word of the text is one.
void AddGeneratorFlags(std::string_view text, pb::Rocmlir& work);
std::string GeneratorFlagsOf(const pb::Rocmlir& work);

// Gives a job all but its name, options and problems.
void SetWork(const pb::Rocmlir& work, pb::Job& job);

// Makes the file travel with the job. `name` is what the DB will call it.
StatusOr<ListedProblem> AddModule(const Installation& tools, const std::string& name,
                                  const Path& file, Draft& draft);

// Fusion tests are lowered for one chip, only to learn their shapes: the first that the job asks
// for, or else this machine's.
StatusOr<std::string> ChipToLowerFor(const pb::Options& options);

// The git commit that the directory is in a checkout of, or nothing.
std::string CommitOf(const Path& directory);

}  // namespace winnow::rocmlir
