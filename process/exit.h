#pragma once

#include <cstddef>
#include <string>

#include "core/units.h"

namespace winnow {

// How a process, or a pipe of them, ended. By then nothing that it started is running.
struct Exit {
  enum class Kind {
    kExited,       // With `status`, which may be 0.
    kSignaled,     // By `signal`.
    kTimedOut,     // Killed at the deadline.
    kOutOfMemory,  // Over the cap, or chosen by the kernel's out-of-memory killer.
    kNotStarted,   // `error` is the errno.
  };

  Kind kind = Kind::kExited;
  int status = 0;
  int signal = 0;
  int error = 0;
  size_t command = 0;  // Of a pipe: the last to crash, or else the last to fail.
  Duration wall{0};
  Duration cpu{0};     // Of the whole tree.
  std::string output;  // The end of stdout and stderr together. Any bytes.

  bool ok() const { return kind == Kind::kExited && status == 0; }
};

// "exited with status 3", "killed by SIGSEGV", "timed out", "ran out of memory",
// "cannot be started: Permission denied"
std::string Describe(const Exit& exit);

}  // namespace winnow
