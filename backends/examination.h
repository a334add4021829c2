// How a backend tries this machine against all that it assumes of it, for `winnow doctor`.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/status.h"
#include "os/file.h"

namespace winnow {

struct DeviceInfo;

struct Check {
  enum class Verdict {
    kOk,
    kNote,  // Tuning works, by a slower way or with a limit; or it could not be checked.
    kFailed,
  };

  std::string name;
  Verdict verdict = Verdict::kOk;
  std::string detail;
};

// A backend reports each check as it ends, and leaves out those that rest on one that failed. Only
// a stop or a failure to report is an error.
struct Examination {
  std::string build_dir;       // Of its tools. If empty, it looks for them.
  std::vector<uint32_t> gpus;  // If empty, all.
  Path scratch;                // An empty directory.
  size_t threads = 1;
  // Keeps other work off the GPU while the result lives.
  std::function<StatusOr<Fd>(const DeviceInfo&)> hold;
  std::function<Status(const Check&)> report;
};

}  // namespace winnow
