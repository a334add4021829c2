#include "backends/rocmlir/schedule.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "backends/rocmlir/perf_config.h"
#include "backends/rocmlir/round.h"

namespace winnow::rocmlir {
namespace {

using Clock = std::chrono::steady_clock;

// A search steers by the times, so they must be better than a survey's.
constexpr Budget kSearching = {10, 3};
constexpr size_t kTypicalSearch = 10'000;

}  // namespace

bool Schedule::searches() const {
  return rig_.driver->work().space() == "greedy" || rig_.driver->work().space() == "lfbo";
}

bool Schedule::IsPlain(std::string_view config) const { return !UsesSplitK(config); }

StatusOr<Listed> Schedule::List(size_t problem, size_t placement, Duration time_left,
                                std::stop_token stop) {
  if (IsProbe(rig_.job.problems(problem))) return Listed();
  const Subject subject = rig_.SubjectOf(problem, placement);
  const Dialect& dialect = rig_.driver->installation().dialect();
  if (!rig_.Wants(problem, placement)) return Listed{.omitted = true};
  const Clock::time_point start = Clock::now();
  Listed listed;
  pb::RocmlirFacts facts;
  const Status status = [&] {
    if (const Status spelt = subject.task.problem.CheckDialect(dialect); !spelt.ok()) {
      return absl::AbortedError(spelt.message());
    }
    ASSIGN_OR_RETURN(*facts.mutable_compiler_key(), rig_.driver->CompilerKey(subject, stop));
    return searches() ? Search(subject, rig_.gpus[placement], time_left, listed, stop)
                      : Enumerate(subject, listed, stop);
  }();
  // A problem that the tools refuse has no winner, and the others go on.
  if (!absl::IsAborted(status)) RETURN_IF_ERROR(status);
  listed.facts = facts.SerializeAsString();
  if (listed.configs.empty()) listed.facts = status.ok() ? "its space is empty" : Message(status);
  (searches() ? listed.device : listed.host) = Clock::now() - start;
  return listed;
}

StatusOr<Surveyed> Schedule::Survey(const Request& request, std::stop_token stop) {
  return RunRound(rig_, request, FixedSpace(), std::move(stop));
}

std::string Schedule::FixedSpace() const {
  return searches() ? "full" : rig_.driver->work().space();
}

Status Schedule::Enumerate(const Subject& subject, Listed& listed, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(listed.configs, rig_.driver->List(subject, FixedSpace(), stop));
  listed.batch = rig_.bundles() ? rig_.costs.BundlesBatch() : 0;
  return OkStatus();
}

Status Schedule::Search(const Subject& subject, const DeviceInfo& gpu, Duration time_left,
                        Listed& listed, const std::stop_token& stop) {
  const Budget budget = rig_.job.options().no_early_stop() ? rig_.driver->full()
                                                           : kSearching.AtMost(rig_.driver->full());
  absl::flat_hash_set<std::string> seen;
  const auto keep = [&](Reading reading) {
    if (!seen.insert(reading.config).second) return true;
    listed.configs.push_back(reading.config);
    Step step = StepOf(std::move(reading));
    listed.sightings.push_back(SightingOf(*rig_.driver, listed.sightings.size(), std::move(step),
                                          budget, /*in_space=*/true));
    return true;
  };
  ASSIGN_OR_RETURN(const Viewed viewed,
                   rig_.driver->TimeSpace(subject, rig_.driver->work().space(), kTypicalSearch,
                                          {gpu, budget, time_left, keep}, stop));
  listed.batch =
      rig_.bundles() ? rig_.costs.BundlesBatch() : rig_.costs.SinglesBatch(rig_.wave_size());
  if (viewed.exit.ok()) return OkStatus();

  // A search cannot be resumed, and would die again. What it printed stands, beside a fixed space.
  Listed fixed;
  RETURN_IF_ERROR(Enumerate(subject, fixed, stop));
  if (viewed.unfinished.ends_with('\t')) {
    fixed.configs.push_back(viewed.unfinished.substr(0, viewed.unfinished.find('\t')));
  }
  for (std::string& config : fixed.configs) {
    if (seen.insert(config).second) listed.configs.push_back(std::move(config));
  }
  listed.batch = fixed.batch;
  return OkStatus();
}

}  // namespace winnow::rocmlir
