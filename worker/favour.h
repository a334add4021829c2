#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "worker/assignment.h"
#include "worker/errand.h"

namespace winnow {

// One host step that does what another worker asks, and sends the reply. With no assignment, or
// once `stop` has fired, it returns the request undone.
std::unique_ptr<Errand> Favour(std::shared_ptr<Assignment> assignment, pb::Relayed request,
                               std::stop_token stop, std::function<void(pb::FromWorker)> send);

}  // namespace winnow
