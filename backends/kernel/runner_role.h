// The runner: the child process that owns one device, and in which kernels run.
#pragma once

#include <span>
#include <string_view>

#include "core/units.h"
#include "device/discovery.h"
#include "process/role.h"

namespace winnow {

// In the order of Runtime. Each answers pb::RunnerRequest with pb::RunnerReply.
std::span<const Role> RunnerRoles();

// While timing, a runner starts no launch longer than this after its last sign of life.
inline constexpr Duration kRunnerPulse = std::chrono::milliseconds(20);

// When a kernel has ruined the device's state, the runner prints this and the cause, and exits. So
// the cause comes with what the kernel and the runtime printed, as any other death does.
inline constexpr std::string_view kRunnerLastWords = "winnow runner: ";

}  // namespace winnow
