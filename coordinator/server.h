#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/status.h"
#include "os/file.h"

namespace winnow {

// A coordinator that serves clients and workers until it is destroyed.
class Server {
 public:
  struct Settings {
    Path store;
    bool embedded = false;
    std::string socket;  // As gRPC names it. The directory's permissions are its only guard.
  };

  static StatusOr<std::unique_ptr<Server>> Start(const Settings& settings);
  virtual ~Server() = default;

  // Thread-safe.
  virtual bool has_detached_jobs() = 0;
};

}  // namespace winnow
