#include "coordinator/worker_list.h"

#include <algorithm>

namespace winnow {
namespace {

template <typename Field, typename Value>
void AddOnce(Field& field, const Value& value) {
  if (std::ranges::count(field, value) == 0) *field.Add() = value;
}

void AddCards(const Fleet& fleet, const Fleet::Worker& worker, pb::WorkerStatus& status) {
  std::map<std::string, pb::WorkerStatus::Card> cards;
  for (const pb::Answer::Device& device : worker.hello.devices()) {
    *cards[device.card()].mutable_device_class() = device.device_class();
    cards[device.card()].set_memory_bytes(device.memory_bytes());
    if (device.quarantined()) cards[device.card()].set_quarantine(device.unfit());
  }
  for (const auto& [job, answer] : worker.answers) {
    for (const pb::Answer::Device& device : answer.devices()) {
      *cards[device.card()].mutable_device_class() = device.device_class();
      AddOnce(*cards[device.card()].mutable_environments(), device.environment());
    }
  }
  for (const uint64_t id : worker.leases) {
    const Fleet::Lease& lease = fleet.leases().at(id);
    AddOnce(*cards[lease.card.second].mutable_jobs(), lease.job->id());
  }
  for (const pb::Activity::Card& card : worker.activity.cards()) {
    *cards[card.card()].mutable_activity() = card;
  }
  for (auto& [name, card] : cards) {
    // The worker keeps time only for cards that some job has used.
    if (!card.has_activity()) card.mutable_activity()->set_idle_ns(worker.activity.wall_ns());
    card.mutable_activity()->set_card(name);
    std::ranges::sort(*card.mutable_jobs());
    *status.add_cards() = std::move(card);
  }
}

}  // namespace

pb::WorkerList ListWorkers(const Fleet& fleet, const std::string& name,
                           const std::function<const pb::Job&(uint64_t)>& job_of) {
  pb::WorkerList list;
  std::set<std::string> absent = fleet.drained;
  for (const auto& [id, worker] : fleet.workers) {
    absent.erase(worker.name());
    if (!name.empty() && worker.name() != name) continue;
    pb::WorkerStatus& status = *list.add_workers();
    status.set_name(worker.name());
    status.set_pool(worker.hello.pool());
    status.set_slots(worker.slots());
    status.set_connected(true);
    status.set_wall_ns(worker.activity.wall_ns());
    if (worker.draining) {
      status.set_state(worker.leases.empty() ? pb::WorkerStatus::DRAINED
                                             : pb::WorkerStatus::DRAINING);
    }
    for (const auto& [job, answer] : worker.answers) {
      const std::string& toolchain = job_of(job).toolchain().fingerprint();
      if (!toolchain.empty() && (answer.refusal().empty() || answer.compiles())) {
        AddOnce(*status.mutable_toolchains(), toolchain);
      }
    }
    AddCards(fleet, worker, status);
  }
  for (const std::string& worker : absent) {
    if (!name.empty() && worker != name) continue;
    pb::WorkerStatus& status = *list.add_workers();
    status.set_name(worker);
    status.set_state(pb::WorkerStatus::DRAINED);
  }
  std::stable_sort(list.mutable_workers()->pointer_begin(), list.mutable_workers()->pointer_end(),
                   [](const auto* one, const auto* other) { return one->name() < other->name(); });
  return list;
}

}  // namespace winnow
