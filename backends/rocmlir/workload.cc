#include "backends/rocmlir/workload.h"

#include "backends/rocmlir/schedule.h"
#include "backends/rocmlir/trial.h"
#include "device/probe.h"

namespace winnow::rocmlir {
namespace {

class RocmlirWorkload final : public Workload {
 public:
  explicit RocmlirWorkload(std::unique_ptr<Rig> rig) : rig_(std::move(rig)) {}

  const std::vector<Placement>& placements() const override { return rig_->placements; }

  StatusOr<std::string> Probe(size_t placement, std::stop_token stop) override {
    return ProbeGpu(rig_->gpus[placement], stop);
  }

  std::unique_ptr<Trial> Start(size_t problem, size_t placement, Bindings config) override {
    return std::make_unique<ConfigTrial>(*rig_, problem, placement,
                                         winnow::ToString(config.front().value));
  }

  Surveyor* surveyor() override { return &schedule_; }
  bool outsources() const override { return rig_->bundles(); }
  Status lack() const override { return rig_->lack; }

  StatusOr<std::string> Help(const std::string& bytes, std::stop_token stop) override {
    pb::RocmlirBundleRequest request;
    if (!request.ParseFromString(bytes) || request.problem() >= rig_->tasks.size()) {
      return Broken("the request is unreadable");
    }
    if (request.fingerprint() != rig_->fingerprint) return Broken("its rocMLIR is another build");
    const Subject subject{rig_->tasks[request.problem()], TargetOf(request.device_class())};
    ASSIGN_OR_RETURN(const pb::RocmlirBundle bundle,
                     rig_->driver->Compile(subject, request.perf_config(), stop));
    return bundle.SerializeAsString();
  }

 private:
  const std::unique_ptr<Rig> rig_;
  Schedule schedule_{*rig_};
};

}  // namespace

StatusOr<std::unique_ptr<Workload>> OpenRocmlir(const pb::Job& job, const Workspace& workspace) {
  pb::Rocmlir work;
  if (!work.ParseFromString(job.work())) return BadInput("the job's work is unreadable");
  if (job.kind() != pb::Job::TUNE || job.space().parameters_size() != 1) {
    return BadInput("a rocMLIR job is a tune whose one parameter is {}", kPerfConfig);
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Rig> rig, Rig::Open(job, std::move(work), workspace));
  return std::make_unique<RocmlirWorkload>(std::move(rig));
}

}  // namespace winnow::rocmlir
