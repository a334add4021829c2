#pragma once

#include "coordinator/coordinator.h"
#include "proto/operations.pb.h"

namespace winnow {

// Erases the jobs that ended before the given time, and the blobs that no other job names and that
// nobody has asked for since. It goes a job at a time, so that running ones are not held up.
// If a DB is named, it erases that one's versions from before then instead, but never its latest.
StatusOr<pb::Pruned> Prune(Coordinator& coordinator, const pb::Pruning& pruning);

}  // namespace winnow
