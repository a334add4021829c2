#include "backends/command/command.h"
#include "backends/command/trial.h"
#include "core/digest.h"
#include "device/discovery.h"
#include "device/probe.h"

namespace winnow {
namespace {

using namespace command;

StatusOr<std::vector<DeviceInfo>> DevicesFor(pb::CommandWork::Device device) {
  if (device == pb::CommandWork::CPU) return std::vector{HostDevice()};
  std::vector<Runtime> runtimes;
  if (device != pb::CommandWork::CUDA) runtimes.push_back(Runtime::kHip);
  if (device != pb::CommandWork::HIP) runtimes.push_back(Runtime::kCuda);
  ASSIGN_OR_RETURN(Discovery found, FindGpus(runtimes));
  if (found.gpus.empty()) return Broken("the job needs a GPU: {}", found.why_none);
  return std::move(found.gpus);
}

// It lacks the environment.
Placement PlacementOn(const DeviceInfo& device, const pb::Job& job, const Plan& plan, int shares) {
  const bool metric = !plan.stages[plan.timed].spec.rules().metric().empty();
  return {.card = device.card,
          .kind = device.runtime == Runtime::kHost ? Placement::Kind::kHost : Placement::Kind::kGpu,
          .device_class = device.device_class,
          .method = metric ? "printed by the command" : "wall time of the process",
          .shares = job.kind() == pb::Job::SWEEP ? shares : 1};
}

class CommandWorkload : public Workload {
 public:
  CommandWorkload(const pb::Job& job, const Workspace& workspace)
      : job_(job), directories_(job, workspace) {}

  Status Open(const Workspace& workspace) {
    ASSIGN_OR_RETURN(plan_, Plan::Make(job_, OwnEnvironment(), workspace.tools));
    if (workspace.beside_gpus && plan_.work.device() == pb::CommandWork::CPU) {
      plan_.work.set_device(pb::CommandWork::GPU);
    }
    ASSIGN_OR_RETURN(devices_, DevicesFor(plan_.work.device()));
    const int even = (workspace.slots + devices_.size() - 1) / devices_.size();
    const int shares = plan_.work.cases_per_gpu() == 0 ? even : plan_.work.cases_per_gpu();
    for (const DeviceInfo& device : devices_)
      placements_.push_back(PlacementOn(device, job_, plan_, shares));
    ASSIGN_OR_RETURN(programs_,
                     Programs::Find(job_, plan_, workspace.files, placements_, launcher_));
    const std::string programs = Digest().Add(programs_.digest()).Add(plan_.tools.digest).Hex();
    for (size_t i = 0; i < devices_.size(); ++i) {
      Digest digest;
      digest.Add(programs).Add(devices_[i].software);
      for (const std::string& name : plan_.work.inherited()) {
        if (plan_.inherited.contains(name)) digest.Add(name).Add(plan_.inherited[name]);
      }
      placements_[i].environment = digest.Hex();
      placements_[i].programs = programs;
    }
    return OkStatus();
  }

  const std::vector<Placement>& placements() const override { return placements_; }

  StatusOr<std::string> Probe(size_t placement, std::stop_token stop) override {
    return ProbeGpu(devices_[placement], stop);
  }

  std::unique_ptr<Trial> Start(size_t problem, size_t placement, Bindings config) override {
    return StartCase({job_, plan_, programs_, launcher_, directories_, job_.problems(problem),
                      placements_[placement], devices_[placement].environment},
                     std::move(config));
  }

 private:
  const pb::Job& job_;
  Plan plan_;
  std::vector<DeviceInfo> devices_;
  std::vector<Placement> placements_;  // One for each device.
  Programs programs_;
  CaseDirectories directories_;
  Launcher launcher_;
};

}  // namespace

StatusOr<std::unique_ptr<Workload>> OpenCommand(const pb::Job& job, const Workspace& workspace) {
  auto workload = std::make_unique<CommandWorkload>(job, workspace);
  RETURN_IF_ERROR(workload->Open(workspace));
  return workload;
}

}  // namespace winnow
