#include "worker/usher.h"

#include <algorithm>

namespace winnow {
namespace {

using namespace std::chrono_literals;
using Need = Errand::Need;

constexpr size_t kParkedPerSlot = 8;
constexpr Duration kLongestSpell = 2s;  // If host work is waiting.
constexpr Duration kShortWait = 100ms;  // For a job whose turn it is, before or during a spell.

bool IsOnHost(const Task& task) {
  return task.batch->shift && task.batch->shift->placement().kind == Placement::Kind::kHost;
}

bool Waits(const Task& task) { return task.index && (task.solo || task.need == Need::kDevice); }

// A sweep on the host has no other device than the slots.
bool Works(const Task& task) {
  return task.need == Need::kDevice || (task.need == Need::kHost && IsOnHost(task) &&
                                        task.batch->lease().purpose() == pb::Lease::CASES);
}

}  // namespace

void Usher::ForgetRemoteSlots() {
  for (auto& [job, remotes] : remotes_) remotes.slots = 0;
}

void Usher::Forget(std::optional<uint64_t> job) {
  std::erase_if(remotes_, [&](const auto& entry) { return !job || entry.first == *job; });
}

bool Usher::HasRoomFor(const Batch& batch) const {
  const Flow& flow = *batch.flow;
  return hosting_ + for_host_.Before(*flow.turn) < slots_ + RemotesOf(batch).free() &&
         for_any_.size() < slots_ && flow.parked < kParkedPerSlot * slots_;
}

void Usher::Queue(Task task) {
  const bool continues_solo = task.solo;
  task.solo = (task.need == Need::kDevice && IsOnHost(task)) ||
              ((task.need == Need::kDevice || task.need == Need::kHost) && task.errand->alone());
  if (Waits(task)) ++task.flow().waiting;
  const JobTurn& turn = task.turn();
  if (task.solo) {
    for_solo_.Push(turn, std::move(task), /*first=*/continues_solo);
  } else if (task.need == Need::kHost) {
    for_host_.Push(turn, std::move(task));
  } else if (task.need == Need::kDevice) {
    Lane& lane = LaneOf(task);
    lane.ready.Push(turn, std::move(task));
  } else if (task.need == Need::kPeer) {
    ++task.flow().parked;
    parked_.push_back(std::move(task));
  } else {
    for_any_.push_back(std::move(task));
  }
}

std::vector<Task> Usher::Admit(Duration now) {
  std::vector<Task> admitted;
  EndSpellIfDue(now);
  while (!in_spell_ && !for_host_.empty() && hosting_ < slots_) Occupy(for_host_.Pop(), admitted);
  AdmitRemote(admitted);
  AdmitSolo(now, admitted);
  AdmitDevices(admitted);
  std::ranges::move(for_any_, std::back_inserter(admitted));
  for_any_.clear();
  return admitted;
}

void Usher::Finish(Task& task, Duration elapsed) {
  Flow& flow = task.flow();
  JobTurn& turn = task.turn();
  if (task.solo) solo_lane_ = nullptr;
  if (Works(task)) --flow.working;
  if (task.need == Need::kHost) {
    --hosting_;
    --flow.hosting;
    if (--turn.hosting == 0) hosts_.erase(&turn);
    turn.Charge(task.solo ? elapsed : elapsed / static_cast<int64_t>(slots_));
    host_step_.Add(elapsed);
  } else if (task.need == Need::kDevice) {
    --LaneOf(task).running;
    task.device += elapsed;
    turn.Charge(elapsed / task.batch->shift->placement().shares);
  } else if (task.need == Need::kRemote && !task.batch->stop.stop_requested()) {
    --remotes_[task.batch->lease().job()].busy;
  }
  if (task.need == Need::kHost || task.need == Need::kRemote) {
    task.host += elapsed;
    flow.uses_host = true;
  }
}

std::vector<Task> Usher::TakeParked() {
  for (const Task& task : parked_) --task.flow().parked;
  return std::exchange(parked_, {});
}

std::vector<Task> Usher::TakeIf(const std::function<bool(const Task&)>& unwanted) {
  std::vector<Task> taken;
  const auto take = [&](Task& task) {
    if (!unwanted(task)) return false;
    if (Waits(task)) --task.flow().waiting;
    if (task.need == Need::kPeer) --task.flow().parked;
    taken.push_back(std::move(task));
    return true;
  };
  for (auto* queue : {&for_any_, &parked_}) {
    for (Task& task : std::exchange(*queue, {})) {
      if (!take(task)) queue->push_back(std::move(task));
    }
  }
  for_host_.Remove(take);
  for_solo_.Remove(take);
  for (auto& [card, lane] : lanes_) lane.ready.Remove(take);
  return taken;
}

Usher::Remotes Usher::RemotesOf(const Batch& batch) const {
  const auto found = batch.shift ? remotes_.find(batch.lease().job()) : remotes_.end();
  return found == remotes_.end() ? Remotes() : found->second;
}

void Usher::EndSpellIfDue(Duration now) {
  bool overlong = false;
  if (in_spell_ && !for_host_.empty() && !for_solo_.empty()) {
    const bool owed = for_host_.front().turn().rank() < for_solo_.front().turn().rank();
    overlong = now - *solo_since_ > (owed ? kShortWait : kLongestSpell);
  }
  if (solo_lane_ == nullptr && (for_solo_.empty() || overlong)) {
    in_spell_ = false;
    solo_since_.reset();
  }
}

bool Usher::IsSpellDue(Duration now) {
  const JobTurn& turn = for_solo_.front().turn();
  const bool owed = std::ranges::none_of(
      hosts_, [&](const JobTurn* host) { return host == &turn || host->rank() < turn.rank(); });
  const Duration patience =
      owed ? kShortWait : std::clamp<Duration>(4 * host_step_.value, kShortWait, 60s);
  return hosting_ == 0 || for_solo_.size() >= kSoloPerSlot * slots_ ||
         now - *solo_since_ >= patience;
}

void Usher::AdmitRemote(std::vector<Task>& admitted) {
  if (remotes_.empty()) return;
  for_host_.Remove([&](Task& task) {
    if (RemotesOf(*task.batch).free() == 0 || !task.errand->portable()) return false;
    ++remotes_[task.batch->lease().job()].busy;
    task.need = Need::kRemote;
    admitted.push_back(std::move(task));
    return true;
  });
}

void Usher::AdmitSolo(Duration now, std::vector<Task>& admitted) {
  if (for_solo_.empty() || solo_lane_ != nullptr) return;
  solo_since_ = solo_since_.value_or(now);
  in_spell_ = in_spell_ || IsSpellDue(now);
  if (!in_spell_) return;
  const Lane& lane = LaneOf(for_solo_.front());
  if (hosting_ > 0 || lane.running > 0) {
    solo_since_ = now;  // The spell's length is counted from the end of the drain.
    return;
  }
  solo_lane_ = &lane;
  Occupy(for_solo_.Pop(), admitted);
}

void Usher::AdmitDevices(std::vector<Task>& admitted) {
  const Lane* reserved = solo_lane_;
  if (reserved == nullptr && in_spell_) reserved = &LaneOf(for_solo_.front());
  for (auto& [card, lane] : lanes_) {
    while (!lane.ready.empty() && &lane != reserved) {
      const Batch& batch = *lane.ready.front().batch;
      const bool shared =
          lane.holder == batch.flow.get() && lane.running < batch.shift->placement().shares;
      if (lane.running > 0 && !shared) break;
      Occupy(lane.ready.Pop(), admitted);
    }
  }
}

void Usher::Occupy(Task task, std::vector<Task>& admitted) {
  Flow& flow = task.flow();
  if (Waits(task)) --flow.waiting;
  if (Works(task)) ++flow.working;
  if (task.need == Need::kHost) {
    ++hosting_;
    ++flow.hosting;
    if (++task.turn().hosting == 1) hosts_.insert(&task.turn());
  } else {
    Lane& lane = LaneOf(task);
    ++lane.running;
    lane.holder = &flow;
  }
  admitted.push_back(std::move(task));
}

}  // namespace winnow
