#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "backends/backend.h"
#include "os/file.h"
#include "proto/endpoint.h"

namespace winnow {

struct WorkerSettings {
  Endpoint coordinator;
  Path directory;  // For its outbox, caches and jobs; no other worker may be using it.
  size_t slots = 1;
  std::string name;
  OpenWorkload open;
  // Told when the connection is made or lost.
  std::function<void(const std::string& event)> log = [](const std::string&) {};
};

// Works for a coordinator until stopped. While that cannot be reached, it finishes what it holds,
// keeps the results and tries again; it fails only if it is turned away or cannot start.
Status RunWorker(const WorkerSettings& settings, std::stop_token stop);

}  // namespace winnow
