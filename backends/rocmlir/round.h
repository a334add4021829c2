// One lease's configs on one card, by whichever way of driving the driver costs least.
#pragma once

#include <string>

#include "backends/rocmlir/rig.h"
#include "backends/surveyor.h"

namespace winnow::rocmlir {

// As Surveyor::Survey. `space` is the driver's name for the one that the configs are of.
StatusOr<Surveyed> RunRound(Rig& rig, const Surveyor::Request& request, std::string space,
                            std::stop_token stop);

// Of a step that was timed under `budget`, in a pass over a space or not.
Sighting SightingOf(const Driver& driver, size_t position, Step step, Budget budget, bool in_space);

}  // namespace winnow::rocmlir
