#include "coordinator/fleet.h"

#include <algorithm>

namespace winnow {
namespace {

template <typename Key>
size_t CountIn(const std::map<Key, size_t>& counts, const Key& key) {
  const auto found = counts.find(key);
  return found == counts.end() ? 0 : found->second;
}

}  // namespace

size_t Fleet::Unfinished(const CardId& card) const {
  const auto held = held_.find(card);
  if (held == held_.end()) return 0;
  size_t unfinished = 0;
  for (const uint64_t lease : held->second) unfinished += leases_.at(lease).left;
  return unfinished;
}

size_t Fleet::LeasesOf(const OpenJob& job) const { return CountIn(by_job_, job.id()); }

size_t Fleet::ShareOf(const OpenJob& job) const {
  return CountIn(by_submitter_, job.record().submitter());
}

bool Fleet::Holds(WorkerId worker, uint64_t job) const {
  return std::ranges::any_of(workers.at(worker).leases,
                             [&](uint64_t lease) { return leases_.at(lease).job->id() == job; });
}

void Fleet::Hold(WorkerId worker, OpenJob& job, const pb::Lease& lease, Duration now) {
  const size_t left = lease.purpose() == pb::Lease::FINAL ? 1 : lease.indices_size();
  leases_[lease.id()] = {{worker, lease.card()}, &job, lease.contest(), now, left};
  workers.at(worker).leases.insert(lease.id());
  if (lease.alone()) isolation.Begin(worker, lease.id());
  held_[{worker, lease.card()}].insert(lease.id());
  ++by_job_[job.id()];
  ++by_submitter_[job.record().submitter()];
}

void Fleet::Note(const pb::Entry& entry) {
  const auto found = leases_.find(entry.lease());
  if (found == leases_.end()) return;
  Lease& lease = found->second;
  lease.left -= std::min<size_t>(lease.left, entry.findings_size() + entry.handed_back_size());
  if (!entry.ends_lease()) return;
  if (const auto& [worker, card] = lease.card; entry.pace_ns() != 0) {
    workers.at(worker).paces[{lease.job->id(), card}] = Duration(entry.pace_ns());
  }
  Release(entry.lease());
}

void Fleet::Release(uint64_t id) {
  const auto released = leases_.extract(id);
  if (!released) return;
  const Lease& lease = released.mapped();
  if (Contest* contest = lease.job->Find(lease.contest)) contest->Release(id);
  workers.at(lease.card.first).leases.erase(id);
  isolation.Released(lease.card.first, id);
  held_[lease.card].erase(id);
  if (held_[lease.card].empty()) held_.erase(lease.card);
  if (--by_job_[lease.job->id()] == 0) by_job_.erase(lease.job->id());
  const std::string& submitter = lease.job->record().submitter();
  if (--by_submitter_[submitter] == 0) by_submitter_.erase(submitter);
}

void Fleet::ReleaseIf(WorkerId worker, const std::function<bool(const Lease&)>& unwanted) {
  for (const uint64_t id : std::set(workers.at(worker).leases)) {
    if (unwanted(leases_.at(id))) Release(id);
  }
}

void Fleet::TakeFromUnfit(WorkerId worker, const pb::Answer::Device& device, OpenJob& job) {
  auto& known = *workers.at(worker).hello.mutable_devices();
  const auto says_so = [&](const pb::Answer::Device& other) {
    return other.card() == device.card() && other.quarantined();
  };
  if (device.quarantined() && std::ranges::none_of(known, says_so)) *known.Add() = device;

  const CardId card(worker, device.card());
  const auto is_its = [&](const Lease& lease) { return lease.job == &job && lease.card == card; };
  if (const auto fell = leases_.find(device.fell_under());
      fell != leases_.end() && is_its(fell->second)) {
    job.Blame({{fell->second.contest, fell->first}}, /*witnessed=*/true);
  }
  ReleaseIf(worker, is_its);
}

void Fleet::Recall(uint64_t id, Duration now) {
  Lease& lease = leases_.at(id);
  if (now - lease.since < kLeaseTime) return;
  lease.since = now;
  Send(lease.card.first).set_recall(id);
}

void Fleet::RecallUnwanted(Duration now) {
  for (const auto& [id, lease] : leases_) {
    const Contest* contest = lease.job->Find(lease.contest);
    if (lease.job->record().paused() || workers.at(lease.card.first).draining ||
        (contest != nullptr && contest->IsOverdue(id))) {
      Recall(id, now);
    }
  }
}

pb::ToWorker& Fleet::Send(WorkerId worker) {
  return messages_.emplace_back(worker, pb::ToWorker()).second;
}

}  // namespace winnow
