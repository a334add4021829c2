#pragma once

#include <cstdint>

#include "cli/command.h"
#include "worker/connection.h"

namespace winnow {

inline constexpr int64_t kMaxSlots = 4096;

std::string HostName();

// --slots
void DeclareSlots(Flags& flags, int64_t& slots);

// For a worker on this host with all the backends. `slots` of 0 is one for each core it may use.
WorkerSettings WorkerSettingsFor(Endpoint coordinator, Path directory, int64_t slots);

}  // namespace winnow
