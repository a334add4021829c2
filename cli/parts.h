// The jobs of a file with several parts, on their way together.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "backends/job_parts.h"
#include "cli/conclusion.h"
#include "cli/publishing.h"
#include "cli/session.h"

namespace winnow {

// Applies --part and --arch, of which an empty one keeps all.
Status ChooseParts(const std::vector<std::string>& names, const std::vector<std::string>& archs,
                   JobParts& file);
// Refuses two parts whose winners would be the same row of one DB.
Status CheckApart(const JobParts& file, const std::vector<Draft>& drafts);
// Appends a job for each chip, so that no chip's trouble ends the work of another.
void SplitByArch(const pb::Submission& whole, std::vector<pb::Submission>& submissions);

// Sees every job to its end, whatever becomes of the others, and then publishes each DB that they
// name. Detached ones are only submitted. `conclusions` is empty, or has the files of each.
StatusOr<ExitStatus> RunParts(Session& session, const std::string& name,
                              const std::vector<pb::Submission>& submissions,
                              const Publishing& publishing,
                              std::span<const Conclusion> conclusions = {});

}  // namespace winnow
