#include "cli/worker_settings.h"

#include <sys/utsname.h>

#include <thread>

#include "cli/registry.h"

namespace winnow {

std::string HostName() {
  utsname host{};
  uname(&host);
  return host.nodename;
}

void DeclareSlots(Flags& flags, int64_t& slots) {
  flags.Optional("--slots N", slots, 1, kMaxSlots,
                 "Host tasks at once (default: one for each core)");
}

WorkerSettings WorkerSettingsFor(Endpoint coordinator, Path directory, int64_t slots) {
  return {.coordinator = std::move(coordinator),
          .directory = std::move(directory),
          .slots = slots != 0 ? static_cast<size_t>(slots) : std::thread::hardware_concurrency(),
          .name = HostName(),
          .open = OpenAnyWorkload};
}

}  // namespace winnow
