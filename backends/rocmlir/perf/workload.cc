#include "backends/rocmlir/perf/workload.h"

#include "backends/rocmlir/named.h"
#include "backends/rocmlir/perf/perf_job.h"
#include "backends/rocmlir/perf/trials.h"
#include "backends/rocmlir/trial.h"
#include "device/probe.h"

namespace winnow::rocmlir {
namespace {

// A library's driver may search all its algorithms in one run.
constexpr uint32_t kProcessTimeoutS = 600;

class PerfWorkload final : public Workload {
 public:
  PerfWorkload(std::unique_ptr<Rig> rig, bool by_tuning_driver)
      : rig_(std::move(rig)), by_tuning_driver_(by_tuning_driver) {
    if (by_tuning_driver) return;
    for (Placement& placement : rig_->placements) {
      placement.method = "rocprofv3" + DialectMark(rig_->driver->installation().dialect());
    }
  }

  const std::vector<Placement>& placements() const override { return rig_->placements; }

  StatusOr<std::string> Probe(size_t placement, std::stop_token stop) override {
    return ProbeGpu(rig_->gpus[placement], stop);
  }

  bool Omits(size_t problem, size_t placement) const override {
    return !rig_->Wants(problem, placement);
  }

  std::unique_ptr<Trial> Start(size_t problem, size_t placement, Bindings config) override {
    if (const std::string library = TextOf(config, kLibrary); !library.empty()) {
      return LibraryTrial(*rig_, problem, placement, library);
    }
    std::string perf_config = TextOf(config, kPerfConfig);
    if (by_tuning_driver_) {
      return std::make_unique<ConfigTrial>(*rig_, problem, placement, std::move(perf_config));
    }
    const bool fused = !TextOf(config, kFused).empty();
    return ProfiledTrial(*rig_, problem, placement, std::move(perf_config),
                         fused ? FunctionOf(rig_->job.problems(static_cast<int>(problem))) : "",
                         counts_);
  }

 private:
  const std::unique_ptr<Rig> rig_;
  const bool by_tuning_driver_;
  std::atomic<bool> counts_ = true;
};

}  // namespace

StatusOr<std::unique_ptr<Workload>> OpenPerf(const pb::Job& job, const Workspace& workspace) {
  pb::RocmlirPerf work;
  if (!work.ParseFromString(job.work())) return BadInput("the job's work is unreadable");
  if (!work.by_tuning_driver() && work.tools().gpu_run_timeout_s() == 0) {
    work.mutable_tools()->set_gpu_run_timeout_s(kProcessTimeoutS);
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Rig> rig, Rig::Open(job, work.tools(), workspace));
  RETURN_IF_ERROR(rig->lack);
  return std::make_unique<PerfWorkload>(std::move(rig), work.by_tuning_driver());
}

}  // namespace winnow::rocmlir
