#pragma once

#include <string>

namespace winnow {

// How to reach a coordinator.
struct Endpoint {
  bool is_local() const { return address.starts_with("unix:"); }

  std::string address;  // "unix:PATH", which needs none of the rest, or "HOST:PORT".
  std::string server_name;
  std::string authority;  // In PEM; if empty, the system's.
  std::string token;
};

}  // namespace winnow
