#pragma once

#include <functional>
#include <string>

#include "coordinator/fleet.h"
#include "proto/operations.pb.h"

namespace winnow {

// What `winnow workers` shows of those of this name, or of all. `job_of` gives an open job by id.
pb::WorkerList ListWorkers(const Fleet& fleet, const std::string& name,
                           const std::function<const pb::Job&(uint64_t)>& job_of);

}  // namespace winnow
