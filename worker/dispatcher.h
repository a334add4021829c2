#pragma once

#include <array>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "worker/errand.h"
#include "worker/turns.h"

namespace winnow {

// Decides which errands of a worker take their next step. It has no thread and no clock.
//
// Host slots run ahead of each card by about a second of the card's work. Steps that need the host
// to themselves (timings on the CPU, reruns) are gathered and run in a row, since each such spell
// must first wait for the slots to drain. Wherever steps wait, jobs take turns: see turns.h.
class Dispatcher {
 public:
  struct Batch;
  struct Task {
    std::shared_ptr<Batch> batch;
    std::unique_ptr<Errand> errand;
    std::optional<Index> index;  // Nothing for an opening or an ending.
    Errand::Need need = Errand::Need::kNeither;
    bool solo = false;
    Duration host{0};
    Duration device{0};
    Duration queued{0};  // When it began to wait for this step.
  };
  // The mean of recent durations.
  struct Mean {
    void Add(Duration duration);

    Duration value{0};
    int count = 0;
  };
  // One job on one card.
  struct Flow {
    enum Stance { kAbsent, kRunning, kCompiling, kBehind, kStances };

    std::shared_ptr<JobTurn> turn;
    Mean host;  // Of whole candidates.
    Mean device;
    bool uses_host = false;
    size_t waiting = 0;  // Candidates that wait for the card or a spell.
    size_t parked = 0;
    size_t hosting = 0;  // Steps that hold a slot.
    size_t working = 0;  // Steps that count as the card running.
    size_t batches = 0;
    Stance stance = kAbsent;
    std::array<Duration, kStances> spent{};  // Since the last TakeActivity.
  };
  // One lease.
  struct Batch {
    std::unique_ptr<Shift> shift;  // Null for a favour.
    std::shared_ptr<Flow> flow;
    std::stop_source stop;
    int begun = 0;    // Of the lease's indices.
    size_t live = 0;  // Errands that are not done.
    bool ending = false;
  };

  explicit Dispatcher(size_t slots) : slots_(slots) {}
  Dispatcher(const Dispatcher&) = delete;

  // The card can take work; or it has had an answer to its request, and should ask again.
  void Ask(const std::string& card) { LaneOf(card).asked = false; }
  void AskAll();
  // The cards that need another lease and have not asked for it.
  std::vector<std::string> TakeWants();
  // What the coordinator has yet to hear of the cards that need none.
  std::vector<pb::Backlog> TakeBacklogs();

  void Add(std::unique_ptr<Shift> shift);
  void Prioritise(const pb::Urgency& urgency);
  // One host step for another worker. It takes its turn as a job of priority 0, and is never
  // dropped.
  void AddFavour(std::unique_ptr<Errand> errand);
  // How many of the job's host steps other workers will take at once.
  void SetRemoteSlots(uint64_t job, size_t slots) { remotes_[job].slots = slots; }
  void ForgetRemoteSlots();
  // Gives up the lease's candidates that have yet to reach the card, and returns the entry that
  // says so, if there were any. It keeps one that has waited for less time than it took to compile.
  std::optional<pb::Entry> Recall(uint64_t lease);
  // Stops and forgets the work of a job, or of all.
  void Drop(std::optional<uint64_t> job);
  void DropLeases(const std::function<bool(const pb::Lease&)>& unwanted);
  std::vector<pb::Lease> Held() const;

  // Says what time it is, which Admit does too. Wall time counts from the first call.
  void Clock(Duration now);
  pb::Activity TakeActivity();

  // The steps to take now. Each must come back through Finish.
  std::vector<Task> Admit(Duration now);
  void Finish(Task task, Duration elapsed);

  // What is of no more use. Destroying it may be slow.
  std::vector<Task> TakeTrash() { return std::exchange(trash_, {}); }

 private:
  struct Lane {
    TurnQueue<Task> ready;
    int running = 0;
    const Flow* holder = nullptr;  // Of those running.
    bool asked = false;
    std::set<uint64_t> backlog;  // As the coordinator knows it.
    size_t working = 0;
    pb::Activity::State state = pb::Activity::IDLE;
    std::array<Duration, pb::Activity::State_ARRAYSIZE> spent{};
  };

  struct Remotes {
    size_t free() const { return slots - std::min(slots, busy); }

    size_t slots = 0;
    size_t busy = 0;
  };

  Lane& LaneOf(const std::string& card);
  Lane& LaneOf(const Batch& batch) { return LaneOf(batch.shift->lease().card()); }
  std::shared_ptr<JobTurn> TurnOf(const pb::Lease& lease);
  void Start(const std::shared_ptr<Batch>& batch, std::unique_ptr<Errand> errand,
             std::optional<Index> index);
  void Queue(Task task);
  void Retire(Task task);
  void EndIfDone(const std::shared_ptr<Batch>& batch);
  void Discard(const std::function<bool(const Task&)>& unwanted);
  void BeginCandidates();
  size_t Lookahead(const Batch& batch) const;
  void AdmitHost(std::vector<Task>& admitted);
  void AdmitSolo(Duration now, std::vector<Task>& admitted);
  void AdmitDevices(std::vector<Task>& admitted);
  void Occupy(Task task, std::vector<Task>& admitted);
  void TakeStock();

  // In dispatcher_remote.cc.
  Remotes RemotesOf(const Batch& batch) const;
  void AdmitRemote(std::vector<Task>& admitted);

  const size_t slots_;
  std::optional<Duration> now_;
  Duration wall_{0};
  Duration floor_{0};  // Of the submitters' usage.
  std::map<std::string, SubmitterTurn> submitters_;
  std::map<uint64_t, std::shared_ptr<JobTurn>> turns_;  // By job.
  std::map<std::string, Lane> lanes_;
  std::map<std::pair<uint64_t, std::string>, std::shared_ptr<Flow>> flows_;
  std::map<uint64_t, std::shared_ptr<Batch>> batches_;  // By lease.
  std::list<std::shared_ptr<Batch>> stocked_;           // With candidates to begin, in turn.
  bool restocked_ = false;                              // Since the last TakeBacklogs.

  std::map<uint64_t, Remotes> remotes_;  // By job.

  TurnQueue<Task> for_host_;
  std::deque<Task> for_any_;
  TurnQueue<Task> for_solo_;
  std::deque<Task> parked_;
  std::vector<Task> trash_;

  size_t hosting_ = 0;
  Mean host_step_;
  const Lane* solo_lane_ = nullptr;  // Of the solo step that is running.
  bool in_spell_ = false;
  std::optional<Duration> solo_since_;  // When the spell began, or the wait for it.
};

}  // namespace winnow
