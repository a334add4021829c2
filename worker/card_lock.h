#pragma once

#include <stop_token>

#include "backends/backend.h"
#include "os/file.h"

namespace winnow {

// Keeps other winnow processes on this host, of any user, off a GPU until the descriptor is closed.
// Those that wait take turns. Other kinds of placement need no lock, and get an empty descriptor.
StatusOr<Fd> LockCard(const Placement& placement, std::stop_token stop);

}  // namespace winnow
