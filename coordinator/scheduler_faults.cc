// What the scheduler does when a worker or a card is lost.
#include <algorithm>

#include "coordinator/scheduler.h"

namespace winnow {

// One that says goodbye has handed back its leases first, and so holds none.
void Scheduler::BlameLoss(WorkerId worker) {
  if (stopping_ || workers_[worker].leases.empty()) return;
  std::map<uint64_t, std::vector<OpenJob::Holding>> holdings;  // By job.
  for (const uint64_t id : workers_[worker].leases) {
    holdings[leases_[id].job].push_back({leases_[id].contest, id});
  }
  for (const auto& [id, job] : jobs_) job->Blame(holdings[id], isolation_.Witnessed(worker));
}

void Scheduler::TakeFromUnfitCards(WorkerId worker, OpenJob& job, const pb::Answer& answer) {
  for (const pb::Answer::Device& device : answer.devices()) {
    if (device.unfit().empty()) continue;
    auto& known = *workers_[worker].hello.mutable_devices();
    const auto says_so = [&](const pb::Answer::Device& other) {
      return other.card() == device.card() && other.quarantined();
    };
    if (device.quarantined() && std::ranges::none_of(known, says_so)) *known.Add() = device;

    const auto held = held_.find({worker, device.card()});
    if (held == held_.end()) continue;
    for (const uint64_t id : std::set(held->second)) {
      if (leases_[id].job != answer.job()) continue;
      if (id == device.fell_under()) job.Blame({{leases_[id].contest, id}}, /*witnessed=*/true);
      Release(id);
    }
  }
}

void Scheduler::ReviewIsolation() {
  isolation_.Review([&](WorkerId worker, uint64_t job, const std::string& card) {
    // An idle one has just had its turn.
    return !workers_.contains(worker) || workers_[worker].leases.empty() || !jobs_.contains(job) ||
           jobs_[job]->record().paused() || jobs_[job]->WaitingSuspects(worker, card) == 0;
  });
}

}  // namespace winnow
