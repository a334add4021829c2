#pragma once

#include <cstdint>
#include <string>

#include "backends/command/case_directory.h"
#include "core/status.h"

namespace winnow::command {

// A tar.zst of the plain files that a case made or changed, or nothing if it left none. Their sizes
// add up to at most `cap`, and the smallest go first. No link is followed or stored; the entry
// winnow-left-out.txt names what is not there. The case's processes must all have ended.
StatusOr<std::string> CollectArtifacts(const CaseDirectory& directory, uint64_t cap);

}  // namespace winnow::command
