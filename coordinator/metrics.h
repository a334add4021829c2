#pragma once

#include <string>

#include "coordinator/coordinator.h"
#include "proto/access.pb.h"

namespace winnow {

// In Prometheus's text format, of the jobs and workers that `grant` may see.
std::string Metrics(Coordinator& coordinator, const pb::Grant& grant, uint64_t refusals);

}  // namespace winnow
