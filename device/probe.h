// Whether a GPU works at all, whatever the job.
#pragma once

#include <stop_token>
#include <string>

#include "core/status.h"
#include "device/device.h"
#include "device/discovery.h"

namespace winnow {

// Moves a known pattern to the device, within it and back. Having no room for that is no failure.
Status Exercise(Device& device);

// Exercises the GPU in a new process. Returns what went wrong, or nothing if it passed. It needs
// DeviceRoles to have been given to RunRole.
StatusOr<std::string> ProbeGpu(const DeviceInfo& gpu, const std::stop_token& stop);

// For DeviceRoles, in the order of Runtime.
std::span<const Role> ProbeRoles();

}  // namespace winnow
