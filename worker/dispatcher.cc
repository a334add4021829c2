#include "worker/dispatcher.h"

#include <algorithm>

namespace winnow {
namespace {

using namespace std::chrono_literals;
using Need = Errand::Need;

constexpr size_t kMaxLookahead = 512;
constexpr size_t kSoloPerSlot = 8;  // With this many waiting, a spell is worth its drain.
constexpr size_t kParkedPerSlot = 8;
constexpr Duration kLongestSpell = 2s;  // If host work is waiting.

template <typename T>
T PopFront(std::deque<T>& queue) {
  T front = std::move(queue.front());
  queue.pop_front();
  return front;
}

bool Waits(const Dispatcher::Task& task) {
  return task.index && (task.solo || task.need == Need::kDevice);
}

}  // namespace

void Dispatcher::Mean::Add(Duration duration) {
  count = std::min(count + 1, 32);
  value += (duration - value) / count;
}

void Dispatcher::AskAll() {
  for (auto& [card, lane] : lanes_) lane.asked = false;
}

std::vector<std::string> Dispatcher::TakeWants() {
  std::vector<std::string> cards;
  for (auto& [card, lane] : lanes_) {
    if (lane.asked) continue;
    const auto is_its = [&card = card](const auto& one) {
      return one->shift->lease().card() == card;
    };
    if (std::ranges::count_if(stocked_, is_its) >= 2) continue;
    lane.asked = true;
    cards.push_back(card);
  }
  return cards;
}

void Dispatcher::Add(std::unique_ptr<Shift> shift) {
  const pb::Lease& lease = shift->lease();
  std::shared_ptr<Flow>& flow = flows_[{lease.job(), lease.card()}];
  if (!flow) flow = std::make_shared<Flow>();
  const auto batch = std::make_shared<Batch>(Batch{std::move(shift), flow});
  batches_[lease.id()] = batch;
  const auto less_urgent = [&](const auto& other) {
    return other->shift->lease().priority() < lease.priority();
  };
  stocked_.insert(std::ranges::find_if(stocked_, less_urgent), batch);
  Ask(lease.card());
  if (auto opening = batch->shift->Opening()) Start(batch, std::move(opening), std::nullopt);
}

std::optional<pb::Entry> Dispatcher::Recall(uint64_t id) {
  const auto found = batches_.find(id);
  if (found == batches_.end()) return std::nullopt;
  const std::shared_ptr<Batch> batch = found->second;
  const pb::Lease& lease = batch->shift->lease();
  if (lease.purpose() == pb::Lease::FINAL) return std::nullopt;
  pb::Entry entry;
  entry.set_contest(lease.contest());
  entry.set_lease(id);
  while (batch->begun < lease.indices_size()) entry.add_handed_back(lease.indices(batch->begun++));
  stocked_.remove(batch);
  Discard([&](const Task& task) {
    const bool untimed = task.batch == batch && task.index && task.need == Need::kDevice &&
                         task.device == 0ns && !task.errand->alone();
    if (untimed) entry.add_handed_back(*task.index);
    return untimed;
  });
  EndIfDone(batch);
  return entry.handed_back().empty() ? std::nullopt : std::optional(entry);
}

void Dispatcher::Drop(std::optional<uint64_t> job) {
  std::erase_if(batches_, [&](const auto& entry) {
    const std::shared_ptr<Batch>& batch = entry.second;
    if (job && batch->shift->lease().job() != *job) return false;
    batch->stop.request_stop();
    stocked_.remove(batch);
    trash_.push_back({batch});
    return true;
  });
  std::erase_if(flows_, [&](const auto& flow) { return !job || flow.first.first == *job; });
  Discard([](const Task& task) { return task.batch->stop.stop_requested(); });
}

std::vector<pb::Lease> Dispatcher::Held() const {
  std::vector<pb::Lease> leases;
  for (const auto& [id, batch] : batches_) {
    leases.emplace_back(batch->shift->lease()).clear_priors();
  }
  return leases;
}

std::vector<Dispatcher::Task> Dispatcher::Admit(Duration now) {
  std::vector<Task> admitted;
  BeginCandidates();
  const bool overlong = in_spell_ && now - *solo_since_ > kLongestSpell && !for_host_.empty();
  if (solo_lane_ == nullptr && (for_solo_.empty() || overlong)) {
    in_spell_ = false;
    solo_since_.reset();
  }
  if (!in_spell_) AdmitHost(admitted);
  AdmitSolo(now, admitted);
  AdmitDevices(admitted);
  while (!for_any_.empty()) admitted.push_back(PopFront(for_any_));
  return admitted;
}

void Dispatcher::Finish(Task task, Duration elapsed) {
  if (task.solo) solo_lane_ = nullptr;
  if (task.need == Need::kHost) {
    --hosting_;
    task.host += elapsed;
    task.batch->flow->uses_host = true;
    host_step_.Add(elapsed);
  } else if (task.need == Need::kDevice) {
    --LaneOf(*task.batch).running;
    task.device += elapsed;
  }
  Queue(std::move(task));
  if (parked_.empty()) return;
  for (Task& parked : std::exchange(parked_, {})) Queue(std::move(parked));
}

void Dispatcher::Start(const std::shared_ptr<Batch>& batch, std::unique_ptr<Errand> errand,
                       std::optional<Index> index) {
  ++batch->live;
  Queue({batch, std::move(errand), index});
}

void Dispatcher::Queue(Task task) {
  if (task.batch->stop.stop_requested()) {
    trash_.push_back(std::move(task));
    return;
  }
  const bool continues_solo = task.solo;
  const bool on_host = task.batch->shift->placement().kind == Placement::Kind::kHost;
  task.need = task.errand ? task.errand->need() : Need::kDone;
  task.solo = (task.need == Need::kDevice && on_host) ||
              ((task.need == Need::kDevice || task.need == Need::kHost) && task.errand->alone());
  if (Waits(task)) ++task.batch->flow->waiting;
  if (task.solo) {
    for_solo_.insert(continues_solo ? for_solo_.begin() : for_solo_.end(), std::move(task));
    return;
  }
  switch (task.need) {
    case Need::kHost:
      for_host_.push_back(std::move(task));
      break;
    case Need::kDevice: {
      Lane& lane = LaneOf(*task.batch);
      const int priority = task.batch->shift->lease().priority();
      lane.ready.emplace(priority, std::move(task));
      break;
    }
    case Need::kPeer:
      parked_.push_back(std::move(task));
      break;
    case Need::kNeither:
      for_any_.push_back(std::move(task));
      break;
    case Need::kDone:
      Retire(std::move(task));
  }
}

void Dispatcher::Retire(Task task) {
  Batch& batch = *task.batch;
  --batch.live;
  if (batch.ending) {
    batches_.erase(batch.shift->lease().id());
    trash_.push_back(std::move(task));
    return;
  }
  if (task.index && batch.shift->lease().purpose() != pb::Lease::FINAL) {
    batch.flow->host.Add(task.host);
    batch.flow->device.Add(task.device);
  }
  EndIfDone(task.batch);
}

void Dispatcher::EndIfDone(const std::shared_ptr<Batch>& batch) {
  if (batch->ending || batch->live > 0 || batch->begun < batch->shift->lease().indices_size())
    return;
  batch->ending = true;
  const Flow& flow = *batch->flow;
  const Duration pace = std::max(flow.host.value / static_cast<int64_t>(slots_),
                                 flow.device.value / batch->shift->placement().shares);
  Start(batch, batch->shift->Ending(pace), std::nullopt);
}

void Dispatcher::Discard(const std::function<bool(const Task&)>& unwanted) {
  const auto discarded = [&](Task& task) {
    if (!unwanted(task)) return false;
    if (Waits(task)) --task.batch->flow->waiting;
    --task.batch->live;
    trash_.push_back(std::move(task));
    return true;
  };
  for (std::deque<Task>* queue : {&for_host_, &for_any_, &for_solo_, &parked_}) {
    for (Task& task : std::exchange(*queue, {})) {
      if (!discarded(task)) queue->push_back(std::move(task));
    }
  }
  for (auto& [card, lane] : lanes_) {
    for (auto at = lane.ready.begin(); at != lane.ready.end();) {
      at = discarded(at->second) ? lane.ready.erase(at) : std::next(at);
    }
  }
}

void Dispatcher::BeginCandidates() {
  stocked_.remove_if([&](const std::shared_ptr<Batch>& batch) {
    const pb::Lease& lease = batch->shift->lease();
    const size_t lookahead = Lookahead(*batch);
    while (batch->begun < lease.indices_size() && hosting_ + for_host_.size() < slots_ &&
           batch->flow->waiting < lookahead && for_any_.size() < slots_ &&
           parked_.size() < kParkedPerSlot * slots_) {
      const Index index = lease.indices(batch->begun++);
      Start(batch, batch->shift->Begin(index), index);
    }
    return batch->begun == lease.indices_size();
  });
}

size_t Dispatcher::Lookahead(const Batch& batch) const {
  const Flow& flow = *batch.flow;
  const Placement& placement = batch.shift->placement();
  if (!flow.uses_host) return 2 * placement.shares;
  if (placement.kind == Placement::Kind::kHost) return kSoloPerSlot * slots_;
  if (flow.device.value <= 0ns) return kMaxLookahead;
  const size_t covering = (1s + 2 * flow.host.value) / flow.device.value;
  return placement.shares * std::clamp<size_t>(covering, 2, kMaxLookahead);
}

void Dispatcher::AdmitHost(std::vector<Task>& admitted) {
  while (!for_host_.empty() && hosting_ < slots_) Occupy(PopFront(for_host_), admitted);
}

void Dispatcher::AdmitSolo(Duration now, std::vector<Task>& admitted) {
  if (for_solo_.empty() || solo_lane_ != nullptr) return;
  solo_since_ = solo_since_.value_or(now);
  if (!in_spell_) {
    const Duration patience = std::clamp<Duration>(4 * host_step_.value, 100ms, 60s);
    in_spell_ = hosting_ == 0 || for_solo_.size() >= kSoloPerSlot * slots_ ||
                now - *solo_since_ >= patience;
    if (!in_spell_) return;
  }
  const Lane& lane = LaneOf(*for_solo_.front().batch);
  if (hosting_ > 0 || lane.running > 0) {
    solo_since_ = now;  // The spell's length is counted from the end of the drain.
    return;
  }
  solo_lane_ = &lane;
  Occupy(PopFront(for_solo_), admitted);
}

void Dispatcher::AdmitDevices(std::vector<Task>& admitted) {
  const Lane* reserved = solo_lane_;
  if (reserved == nullptr && in_spell_) reserved = &LaneOf(*for_solo_.front().batch);
  for (auto& [card, lane] : lanes_) {
    while (!lane.ready.empty() && &lane != reserved) {
      const Batch& batch = *lane.ready.begin()->second.batch;
      const bool shared =
          lane.holder == batch.flow.get() && lane.running < batch.shift->placement().shares;
      if (lane.running > 0 && !shared) break;
      Occupy(std::move(lane.ready.extract(lane.ready.begin()).mapped()), admitted);
    }
  }
}

void Dispatcher::Occupy(Task task, std::vector<Task>& admitted) {
  if (Waits(task)) --task.batch->flow->waiting;
  if (task.need == Need::kHost) {
    ++hosting_;
  } else {
    Lane& lane = LaneOf(*task.batch);
    ++lane.running;
    lane.holder = task.batch->flow.get();
  }
  admitted.push_back(std::move(task));
}

}  // namespace winnow
