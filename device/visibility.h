// The environment variables through which a GPU runtime is shown only some of the GPUs.
#pragma once

#include <string>

#include "device/discovery.h"
#include "process/environment.h"

namespace winnow {

// Those that are set, as "ROCR_VISIBLE_DEVICES='5', HIP_VISIBLE_DEVICES='5'"; or empty.
std::string DescribeVisibility(Runtime runtime, const Environment& environment);

// Leaves a child only the GPU that HIP numbers `ordinal` under `inherited`. A child's list replaces
// its parent's and does not nest in it, so the ordinal is translated through the inherited lists.
EnvironmentChanges OnlyAmdGpu(size_t ordinal, const Environment& inherited);

EnvironmentChanges OnlyNvidiaGpu(const std::string& uuid);

}  // namespace winnow
