#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "worker/task.h"

namespace winnow {

// Has the steps that wait for a slot, a card or another worker, and lets in those that may go.
//
// Steps that need the host to themselves (timings on the CPU, reruns) are gathered and run in a
// row, since each such spell must first wait for the slots to drain. Wherever steps wait, jobs take
// turns: see turns.h.
class Usher {
 public:
  // With so many waiting for each slot, a spell is worth its drain.
  static constexpr size_t kSoloPerSlot = 8;

  explicit Usher(size_t slots) : slots_(slots) {}

  // How many of the job's host steps other workers will take at once.
  void SetRemoteSlots(uint64_t job, size_t slots) { remotes_[job].slots = slots; }
  void ForgetRemoteSlots();
  // The job's steps, or those of all, have been stopped.
  void Forget(std::optional<uint64_t> job);

  // Its own and other workers', for this batch's job.
  size_t SlotsFor(const Batch& batch) const { return slots_ + RemotesOf(batch).slots; }
  // Whether one more candidate of the batch could take its first step at once.
  bool HasRoomFor(const Batch& batch) const;
  bool hosting() const { return hosting_ > 0; }

  // The task's `need` is set, and is not kDone.
  void Queue(Task task);
  // The steps to take now. Each must come back through Finish, which frees what it held.
  std::vector<Task> Admit(Duration now);
  void Finish(Task& task, Duration elapsed);
  // Those that were waiting for a peer's step to end.
  std::vector<Task> TakeParked();
  std::vector<Task> TakeIf(const std::function<bool(const Task&)>& unwanted);

 private:
  struct Lane {
    TurnQueue<Task> ready;
    int running = 0;
    const Flow* holder = nullptr;  // Of those running.
  };
  struct Remotes {
    size_t free() const { return slots - std::min(slots, busy); }

    size_t slots = 0;
    size_t busy = 0;
  };

  Lane& LaneOf(const Task& task) { return lanes_[task.batch->lease().card()]; }
  Remotes RemotesOf(const Batch& batch) const;
  void EndSpellIfDue(Duration now);
  bool IsSpellDue(Duration now);
  void AdmitRemote(std::vector<Task>& admitted);
  void AdmitSolo(Duration now, std::vector<Task>& admitted);
  void AdmitDevices(std::vector<Task>& admitted);
  void Occupy(Task task, std::vector<Task>& admitted);

  const size_t slots_;
  std::map<std::string, Lane> lanes_;    // By card.
  std::map<uint64_t, Remotes> remotes_;  // By job.
  TurnQueue<Task> for_host_;
  std::vector<Task> for_any_;
  TurnQueue<Task> for_solo_;
  std::vector<Task> parked_;

  size_t hosting_ = 0;
  std::set<const JobTurn*> hosts_;  // The jobs of those steps.
  RecentMean host_step_;
  const Lane* solo_lane_ = nullptr;  // Of the solo step that is running.
  bool in_spell_ = false;
  std::optional<Duration> solo_since_;  // When the spell began, or the wait for it.
};

}  // namespace winnow
