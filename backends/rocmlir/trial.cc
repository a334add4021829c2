#include "backends/rocmlir/trial.h"

#include <algorithm>
#include <numeric>

#include "core/digest.h"
#include "core/statistics.h"
#include "proto/measurement_key.h"

namespace winnow::rocmlir {
namespace {

using namespace std::chrono_literals;

constexpr Duration kHelperMargin = 60s;
// A turn gets this part of the full budget.
constexpr uint64_t kTurnsToBudget = 4;
// The heats have timed a finalist in full, so it has no more samples after both of these.
constexpr int kLeastTurns = 3;
constexpr Duration kMostSpent = 2s;

// At least what the launches took, whatever the clock says.
Duration LaunchTime(std::span<const double> samples_ns) {
  constexpr int kUntimed = 6;
  const double timed_ns = std::accumulate(samples_ns.begin(), samples_ns.end(), 0.0);
  return Duration(static_cast<int64_t>(timed_ns + kUntimed * Median(samples_ns)));
}

StatusOr<Step> BlamingGenerator(StatusOr<Step> step) {
  if (!absl::IsAborted(step.status())) return step;
  pb::Failure failure;
  failure.set_outcome(pb::COMPILE_ERROR);
  failure.set_stage("generate");
  failure.set_message("rocmlir-gen refuses the problem");
  failure.set_output(Message(step.status()));
  return Step{.failure = std::move(failure)};
}

}  // namespace

ConfigTrial::ConfigTrial(Rig& rig, size_t problem, size_t placement, std::string config)
    : rig_(rig),
      problem_(problem),
      placement_(placement),
      config_(std::move(config)),
      bundled_(rig.bundles() && !config_.empty()) {}

StatusOr<Step> ConfigTrial::TimeAlone(Budget budget, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Step step, BlamingGenerator(rig_.driver->TimeOne(
                                  rig_.SubjectOf(problem_, placement_), config_, bundle(),
                                  rig_.gpus[placement_], budget, stop)));
  if (!step.failure) rig_.costs.AddSingle(step.device - LaunchTime(step.samples_ns));
  return step;
}

StatusOr<Step> ConfigTrial::RunStage(std::stop_token stop) {
  staged_ = true;
  if (!compiled_) {
    auto compiled = rig_.driver->Compile(rig_.SubjectOf(problem_, placement_), config_, stop);
    if (!compiled.ok()) return BlamingGenerator(compiled.status());
    compiled_ = *std::move(compiled);
  }
  Step step{.host = Duration(compiled_->cpu_ns())};
  if (compiled_->has_failure()) {
    step.failure = compiled_->failure();
  } else if (bundle() != nullptr) {
    rig_.compiles_only.Confirm();
  } else {
    rig_.compiles_only.Refute();
  }
  return step;
}

bool ConfigTrial::Outsource(const Remote& remote) {
  outsourced_ = true;
  pb::RocmlirBundleRequest request;
  request.set_fingerprint(rig_.fingerprint);
  request.set_problem(problem_);
  *request.mutable_device_class() = rig_.gpus[placement_].device_class;
  request.set_perf_config(config_);
  const std::chrono::seconds timeout(rig_.driver->work().compile_timeout_s());
  const std::optional<std::string> reply =
      remote(request.SerializeAsString(), timeout + kHelperMargin);
  pb::RocmlirBundle bundle;
  if (!reply || !bundle.ParseFromString(*reply)) return false;
  // Any other failure may be that machine's doing, so only this one's counts.
  if (bundle.manifest().empty() && bundle.failure().outcome() != pb::INAPPLICABLE) return false;
  compiled_ = std::move(bundle);
  return true;
}

std::optional<uint64_t> ConfigTrial::Key() const {
  const Task& task = rig_.tasks[problem_];
  const pb::Rocmlir& work = rig_.driver->work();
  const auto module = std::ranges::find(rig_.job.files(), task.module, &pb::File::name);
  Digest code;
  code.Add(rig_.fingerprint).Add(config_);
  code.Add(module == rig_.job.files().end() ? "" : module->digest());
  for (const std::string& flag : work.generator_flags()) code.Add(flag);
  const DeviceInfo& gpu = rig_.gpus[placement_];
  return MeasurementKey(
      {.code = code.Hex(),
       .inputs = fmt::format("{} {}", task.problem.Name(), static_cast<int>(work.verification())),
       .runtime = gpu.software,
       .device_class = gpu.device_class,
       .method = rig_.placements[placement_].method});
}

StatusOr<Step> ConfigTrial::Time(int count, std::stop_token stop) {
  Step all;
  if (rig_.job.space().listed() && turns_ >= kLeastTurns && spent_ >= kMostSpent) return all;
  const Budget full = rig_.driver->full();
  while (std::ssize(all.samples_ns) < count) {
    const size_t wanted = count - all.samples_ns.size();
    const uint64_t turns = std::min<uint64_t>(wanted, kTurnsToBudget);
    const Budget budget = {std::max<uint64_t>(full.rep_ms * turns / kTurnsToBudget, 1),
                           full.warmup_ms * turns / kTurnsToBudget};
    ASSIGN_OR_RETURN(Step step, TimeAlone(budget, stop));
    if (step.failure) return step;
    all.device += std::max(step.device, LaunchTime(step.samples_ns));
    const std::span<const double> launches = step.samples_ns;
    const size_t runs = std::min(wanted, launches.size());
    for (size_t run = 0; run < runs; ++run) {
      const size_t length = launches.size() / runs;
      all.samples_ns.push_back(Median(launches.subspan(run * length, length)));
    }
  }
  ++turns_;
  spent_ += all.device;
  return all;
}

StatusOr<Step> ConfigTrial::Verify(std::stop_token stop) {
  // A card's own verdict is what a retrial on it is for, so each card has its own memory.
  const uint64_t memo = Digest().Add(problem_).Add(placement_).Add(config_).Short();
  {
    const std::lock_guard lock(rig_.mutex);
    const auto passed = rig_.passed.find(memo);
    if (passed != rig_.passed.end()) return Step{.verified = passed->second};
  }
  ASSIGN_OR_RETURN(Step step, rig_.driver->Verify(rig_.SubjectOf(problem_, placement_), config_,
                                                  rig_.gpus[placement_], stop));
  const std::lock_guard lock(rig_.mutex);
  if (!step.failure) rig_.passed[memo] = step.verified;
  return step;
}

}  // namespace winnow::rocmlir
