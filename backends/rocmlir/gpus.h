#pragma once

#include <cstdint>
#include <vector>

#include "core/status.h"
#include "device/discovery.h"

namespace winnow::rocmlir {

// This machine's AMD GPUs; those with these `ids`, if any are given. An id that is repeated or
// unknown is bad input, as is a choice of GPUs of different models.
StatusOr<Discovery> ChooseGpus(const std::vector<uint32_t>& ids);

// The classes of this machine's AMD GPUs, or of those with these ids. There is at least one.
StatusOr<std::vector<pb::DeviceClass>> LocalClasses(const std::vector<uint32_t>& ids);

}  // namespace winnow::rocmlir
