// The workers that run none of a job's candidates: those that refused, and those that compile.
#include <algorithm>

#include "coordinator/scheduler.h"

namespace winnow {
namespace {

constexpr int kRefusalsListed = 20;
constexpr size_t kLongestRefusal = 500;

}  // namespace

void Scheduler::ShareRemoteSlots() {
  const auto holds_work = [&](const Relay::Asker& asker) {
    return std::ranges::any_of(workers_.at(asker.first).leases, [&](uint64_t lease) {
      return leases_.at(lease).job == asker.second;
    });
  };
  relay_.Share(holds_work, [&](WorkerId worker) { return !workers_.at(worker).draining; });
}

void Scheduler::ListRefusals(uint64_t job) {
  pb::JobStatus& status = *book_.WithId(job);
  status.clear_refusals();
  for (const auto& [id, worker] : workers_) {
    const auto found = worker.answers.find(job);
    if (found == worker.answers.end()) continue;
    const pb::Answer& answer = found->second;
    if (answer.refusal().empty() && !jobs_.at(job)->ToolsDiffer(id)) continue;
    std::string why = answer.refusal().substr(0, kLongestRefusal);
    if (why.empty()) why = "its programs, compiler or driver are not those that the job began with";
    if (answer.compiles()) why = "it has no GPU, and offers to compile";
    status.add_refusals(fmt::format("{}: {}", worker.name, why));
    if (status.refusals_size() == kRefusalsListed) return;
  }
}

}  // namespace winnow
