#include "coordinator/relay.h"

#include <algorithm>
#include <vector>

namespace winnow {
namespace {

// An asker spends a thread on each.
constexpr size_t kMostRemoteSlots = 512;

}  // namespace

void Relay::Answered(Worker worker, size_t slots, const pb::Answer& answer) {
  changed_ = true;
  if (answer.outsources()) {
    askers_.try_emplace({worker, answer.job()});
  } else {
    askers_.erase({worker, answer.job()});
  }
  if (answer.compiles()) {
    helpers_[worker].slots = slots;
    helpers_[worker].jobs.insert(answer.job());
  } else if (helpers_.contains(worker)) {
    helpers_[worker].jobs.erase(answer.job());
  }
}

void Relay::Receive(Worker worker, const pb::Relayed& message) {
  if (message.kind() == pb::Relayed::REQUEST) {
    Forward({{worker, message.job()}, message.ticket()}, message);
    return;
  }
  const auto helper = helpers_.find(worker);
  if (helper == helpers_.end()) return;
  const auto request = helper->second.requests.extract(message.ticket());
  if (!request) return;
  const Asker& asker = request.mapped().asker;
  if (message.kind() == pb::Relayed::UNFIT && askers_.contains(asker)) {
    changed_ |= helper->second.unfit.insert(asker).second;
  }
  Reply(request.mapped(), message);
}

void Relay::Lost(Worker worker) {
  changed_ = true;
  askers_.erase(askers_.lower_bound({worker, 0}), askers_.lower_bound({worker + 1, 0}));
  if (const auto helper = helpers_.extract(worker)) {
    for (const auto& [ticket, request] : helper.mapped().requests) Return(request);
  }
}

void Relay::Ended(uint64_t job) {
  changed_ = true;
  std::erase_if(askers_, [&](const auto& entry) { return entry.first.second == job; });
  for (auto& [worker, helper] : helpers_) {
    helper.jobs.erase(job);
    std::erase_if(helper.unfit, [&](const Asker& asker) { return asker.second == job; });
  }
}

void Relay::Share(const std::function<bool(const Asker&)>& holds_work,
                  const std::function<bool(Worker)>& takes_work) {
  const auto update = [&](bool& state, bool now) { changed_ |= std::exchange(state, now) != now; };
  for (auto& [worker, helper] : helpers_) update(helper.open, takes_work(worker));
  for (auto& [asker, standing] : askers_) update(standing.holds_work, holds_work(asker));
  if (!std::exchange(changed_, false)) return;

  std::map<Asker, size_t> shares;
  for (const auto& [worker, helper] : helpers_) {
    std::vector<size_t*> takers;
    for (const auto& [asker, standing] : askers_) {
      if (standing.holds_work && helper.Serves(asker)) takers.push_back(&shares[asker]);
    }
    // What does not divide goes to those who have least.
    std::ranges::stable_sort(takers, {}, [](const size_t* share) { return *share; });
    for (size_t i = 0; i < takers.size(); ++i) {
      *takers[i] += (helper.slots + takers.size() - 1 - i) / takers.size();
    }
  }
  for (auto& [asker, standing] : askers_) {
    const uint32_t slots = std::min(shares[asker], kMostRemoteSlots);
    if (std::exchange(standing.slots, slots) == slots) continue;
    pb::RemoteSlots& message = *send_(asker.first).mutable_remote_slots();
    message.set_job(asker.second);
    message.set_slots(slots);
  }
}

void Relay::Forward(const Request& request, const pb::Relayed& message) {
  const auto room = [&](const auto& entry) {
    return entry.second.Serves(request.asker) ? entry.second.free() : 0;
  };
  const auto helper = std::ranges::max_element(helpers_, {}, room);
  if (!askers_.contains(request.asker) || helper == helpers_.end() || room(*helper) == 0) {
    Return(request);
    return;
  }
  helper->second.requests[++tickets_] = request;
  pb::Relayed& forwarded = *send_(helper->first).mutable_relayed() = message;
  forwarded.set_ticket(tickets_);
}

void Relay::Reply(const Request& request, pb::Relayed reply) {
  if (!askers_.contains(request.asker)) return;
  reply.set_job(request.asker.second);
  reply.set_ticket(request.ticket);
  *send_(request.asker.first).mutable_relayed() = std::move(reply);
}

void Relay::Return(const Request& request) {
  pb::Relayed reply;
  reply.set_kind(pb::Relayed::RETURNED);
  Reply(request, std::move(reply));
}

}  // namespace winnow
