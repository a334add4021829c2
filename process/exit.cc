#include "process/exit.h"

#include <fmt/core.h>

#include <cstring>
#include <system_error>

namespace winnow {

std::string Describe(const Exit& exit) {
  switch (exit.kind) {
    case Exit::Kind::kExited:
      return fmt::format("exited with status {}", exit.status);
    case Exit::Kind::kSignaled:
      if (const char* name = sigabbrev_np(exit.signal)) return fmt::format("killed by SIG{}", name);
      return fmt::format("killed by signal {}", exit.signal);
    case Exit::Kind::kTimedOut:
      return "timed out";
    case Exit::Kind::kOutOfMemory:
      return "ran out of memory";
    case Exit::Kind::kNotStarted:
      break;
  }
  return "cannot be started: " + std::generic_category().message(exit.error);
}

}  // namespace winnow
