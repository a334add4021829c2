// The driver has no way to be given a list of configs, and a process for one config leaves its GPU
// idle while it starts and compiles. But it prints the config between compiling and timing, so a
// terminal whose output is stopped holds it there, with nothing running on the GPU.

#include <condition_variable>
#include <latch>
#include <utility>

#include "backends/rocmlir/driver.h"
#include "backends/rocmlir/failure.h"
#include "os/parallel.h"

namespace winnow::rocmlir {

StatusOr<std::vector<size_t>> Driver::TimeWave(const Subject& subject,
                                               std::span<const std::string> configs,
                                               const Pass& pass, const std::stop_token& stop) {
  std::latch compiled(std::ssize(configs));  // Starting fills buffers, which disturbs a timing.
  std::mutex mutex;
  std::condition_variable freed;
  bool timing = false;
  bool abandoned = false;
  std::vector<size_t> failed;
  const auto run = [&](size_t position) {
    bool had_turn = false;
    bool settled = false;
    Pass own = pass;
    own.before_timing = [&] {
      compiled.arrive_and_wait();
      std::unique_lock lock(mutex);
      freed.wait(lock, [&] { return !timing; });
      timing = had_turn = true;
      settled = abandoned;
      return !abandoned;
    };
    own.on_reading = [&](Reading reading) {
      settled = reading.config == configs[position];
      return pass.on_reading(std::move(reading));
    };
    // Whatever goes wrong here shows again when the config is run alone.
    const StatusOr<Viewed> viewed = RunOne(subject, configs[position], nullptr, own, stop);
    const std::lock_guard lock(mutex);
    if (!settled) failed.push_back(position);
    if (!had_turn) {
      compiled.count_down();
      return OkStatus();
    }
    // After a fault on the GPU, nothing is timed there until the card has been probed.
    abandoned |= !settled && !(viewed.ok() && FailedToCompile(viewed->exit));
    timing = false;
    freed.notify_one();
    return OkStatus();
  };
  RETURN_IF_ERROR(ForEachInParallel(configs.size(), configs.size(), run));
  if (stop.stop_requested()) return absl::CancelledError("stopped");
  return failed;
}

}  // namespace winnow::rocmlir
