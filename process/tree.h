// What /proc says of the processes below this one, which must be a subreaper.
#pragma once

#include <cstdint>

namespace winnow {

// Sends SIGKILL to this process's children and to their process groups. What those had started
// elsewhere becomes a child in turn, so the caller repeats this until none is left.
void KillChildren();

// Whether all descendants together have more than `bytes` resident. Shared pages count once.
bool TreeHoldsMoreThan(uint64_t bytes);

// The most that this process has had resident.
uint64_t OwnPeakBytes();

// How many processes the kernel has killed for lack of memory since it booted.
uint64_t OutOfMemoryKills();

}  // namespace winnow
