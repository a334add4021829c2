#pragma once

#include <string>

namespace winnow {

// How to reach a coordinator.
struct Endpoint {
  std::string address;  // As gRPC names it: "unix:PATH".
};

}  // namespace winnow
