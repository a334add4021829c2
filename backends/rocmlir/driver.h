// Each way in which one job calls rocmlir-gen and rocmlir-tuning-driver.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include <algorithm>
#include <optional>
#include "backends/backend.h"
#include "backends/rocmlir/bundle.pb.h"
#include "backends/rocmlir/folder.h"
#include "backends/rocmlir/job.h"
#include "backends/rocmlir/reading.h"
#include "backends/rocmlir/rocmlir.pb.h"
#include "backends/rocmlir/tools.h"
#include "process/terminal.h"

namespace winnow::rocmlir {

// A GPU's scheduler keeps about eight processes resident, and with more it takes turns among them.
inline constexpr size_t kLargestWave = 6;

// For how long the driver warms up and times each config. It launches it seven times regardless.
struct Budget {
  Duration total() const { return std::chrono::milliseconds(rep_ms + warmup_ms); }
  Budget AtMost(Budget most) const {
    return {std::min(rep_ms, most.rep_ms), std::min(warmup_ms, most.warmup_ms)};
  }
  bool operator==(const Budget&) const = default;

  uint64_t rep_ms = 0;
  uint64_t warmup_ms = 0;
};

// One problem on one kind of device.
struct Subject {
  const Task& task;
  Target target;
};

// One process that times configs.
struct Pass {
  const DeviceInfo& gpu;
  Budget budget;
  Duration limit = Duration::max();
  // Called as each line comes, on another thread. Returns whether to go on.
  std::function<bool(Reading)> on_reading;
  // If set, the process waits for this once it has compiled its first config. The same holds.
  std::function<bool()> before_timing;
};

// Its samples, or that it is inapplicable.
Step StepOf(Reading reading);

// Thread-safe. Where the generator refuses a problem, that is kAborted.
class Driver {
 public:
  // A process may use so many `threads` to compile a space.
  static StatusOr<std::unique_ptr<Driver>> Open(Installation installation, pb::Rocmlir work,
                                                const Workspace& workspace, size_t threads);

  const Installation& installation() const { return installation_; }
  const pb::Rocmlir& work() const { return work_; }  // With the defaults filled in.
  size_t threads() const { return threads_; }
  const Path& files() const { return files_; }
  const Path& scratch() const { return scratch_; }
  Folder NewFolder() { return Folder(scratch_ / std::to_string(++serial_)); }
  Budget full() const { return {work_.rep_ms(), work_.warmup_ms()}; }
  // Without them, it times short kernels in a space by another method than it does alone.
  bool has_budgets() const { return installation_.DriverHas("rep"); }

  // It has been seen to print a config before it times it, straight to winnow's terminal.
  bool unbuffered() const { return unbuffered_ && !installation_.wrapped(); }

  // For tuning, unless there is a `config`. The job's own flags come last.
  Argv Generator(const Subject& subject, std::string_view config = "",
                 std::optional<int> repeats = {}) const;
  // All different, in the generator's order.
  StatusOr<std::vector<std::string>> List(const Subject& subject, const std::string& space,
                                          const std::stop_token& stop);
  StatusOr<std::string> CompilerKey(const Subject& subject, const std::stop_token& stop);
  StatusOr<pb::RocmlirBundle> Compile(const Subject& subject, const std::string& config,
                                      const std::stop_token& stop);

  // `size` is about how many configs the space has.
  StatusOr<Viewed> TimeSpace(const Subject& subject, const std::string& space, size_t size,
                             const Pass& pass, const std::stop_token& stop);
  StatusOr<Viewed> TimeBundles(std::span<const pb::RocmlirBundle* const> bundles, const Pass& pass,
                               const std::stop_token& stop);
  // Alone, so that any failure is its own. It is compiled first, unless there is a `bundle`.
  StatusOr<Step> TimeOne(const Subject& subject, const std::string& config,
                         const pb::RocmlirBundle* bundle, const DeviceInfo& gpu, Budget budget,
                         const std::stop_token& stop);
  // A process for each config. They compile at once, and when all have, time one after another. It
  // must be unbuffered(). Returns the positions of those that failed; others may be left untimed.
  StatusOr<std::vector<size_t>> TimeWave(const Subject& subject,
                                         std::span<const std::string> configs, const Pass& pass,
                                         const std::stop_token& stop);
  // Builds the problem with a harness, runs it, and checks the verdict on each of its outputs. The
  // step is neither verified nor a failure if the job asks for no verification, or the problem has
  // no reference. The caller holds the GPU.
  StatusOr<Step> Verify(const Subject& subject, const std::string& config, const DeviceInfo& gpu,
                        const std::stop_token& stop);

 private:
  Driver(Installation installation, pb::Rocmlir work, const Workspace& workspace, size_t threads);

  // The file that the driver reads.
  StatusOr<Path> ModuleOf(const Subject& subject, const std::stop_token& stop);
  StatusOr<std::string> Emit(const Subject& subject, const std::string& flag,
                             const std::stop_token& stop);
  std::vector<std::string> TimingOptions(Budget budget) const;
  StatusOr<Viewed> Run(std::vector<std::string> arguments, Duration longest_compile,
                       const Pass& pass, const std::stop_token& stop);
  StatusOr<Viewed> RunOne(const Subject& subject, const std::string& config,
                          const pb::RocmlirBundle* bundle, const Pass& pass,
                          const std::stop_token& stop);
  StatusOr<Viewed> RunBundles(std::span<const pb::RocmlirBundle* const> bundles,
                              std::vector<std::string> arguments, const Pass& pass,
                              const std::stop_token& stop);
  std::string Reproduce(const Subject& subject, const std::string& config) const;
  Duration compile_timeout() const { return std::chrono::seconds(work_.compile_timeout_s()); }

  const Installation installation_;
  pb::Rocmlir work_;
  const bool limits_compiles_;  // The job asked for it.
  const Path files_;
  const Path scratch_;  // The candidates' own.
  const size_t threads_;
  std::atomic<uint64_t> serial_ = 0;
  std::atomic<bool> unbuffered_ = false;
  std::mutex mutex_;
  std::map<Argv, Path> modules_;  // By generator. Guarded by mutex_.
};

}  // namespace winnow::rocmlir
