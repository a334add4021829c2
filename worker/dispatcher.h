#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "worker/errand.h"

namespace winnow {

// Decides which errands of a worker take their next step. It has no thread and no clock.
//
// Host slots run ahead of each card by about a second of the card's work. Steps that need the host
// to themselves (timings on the CPU, reruns) are gathered and run in a row, since each such spell
// must first wait for the slots to drain.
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
  };
  // The mean of recent durations.
  struct Mean {
    void Add(Duration duration);

    Duration value{0};
    int count = 0;
  };
  // One job on one card.
  struct Flow {
    Mean host;  // Of whole candidates.
    Mean device;
    bool uses_host = false;
    size_t waiting = 0;  // Candidates that wait for the card or a spell.
  };
  // One lease.
  struct Batch {
    std::unique_ptr<Shift> shift;
    std::shared_ptr<Flow> flow;
    std::stop_source stop;
    int begun = 0;    // Of the lease's indices.
    size_t live = 0;  // Errands that are not done.
    bool ending = false;
  };

  explicit Dispatcher(size_t slots) : slots_(slots) {}

  // The card can take work; or it has had an answer to its request, and should ask again.
  void Ask(const std::string& card) { lanes_[card].asked = false; }
  void AskAll();
  // The cards that need another lease and have not asked for it.
  std::vector<std::string> TakeWants();

  void Add(std::unique_ptr<Shift> shift);
  // Gives up the lease's candidates that have yet to reach the card, and returns the entry that
  // says so, if there were any.
  std::optional<pb::Entry> Recall(uint64_t lease);
  // Stops and forgets the work of a job, or of all.
  void Drop(std::optional<uint64_t> job);
  std::vector<pb::Lease> Held() const;

  // The steps to take now. Each must come back through Finish.
  std::vector<Task> Admit(Duration now);
  void Finish(Task task, Duration elapsed);

  // What is of no more use. Destroying it may be slow.
  std::vector<Task> TakeTrash() { return std::exchange(trash_, {}); }

 private:
  struct Lane {
    std::multimap<int, Task, std::greater<>> ready;  // By priority, then arrival.
    int running = 0;
    const Flow* holder = nullptr;  // Of those running.
    bool asked = false;
  };

  Lane& LaneOf(const Batch& batch) { return lanes_[batch.shift->lease().card()]; }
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

  const size_t slots_;
  std::map<std::string, Lane> lanes_;
  std::map<std::pair<uint64_t, std::string>, std::shared_ptr<Flow>> flows_;
  std::map<uint64_t, std::shared_ptr<Batch>> batches_;  // By lease.
  std::list<std::shared_ptr<Batch>> stocked_;           // With candidates to begin, urgent first.

  std::deque<Task> for_host_;
  std::deque<Task> for_any_;
  std::deque<Task> for_solo_;
  std::deque<Task> parked_;
  std::vector<Task> trash_;

  size_t hosting_ = 0;
  Mean host_step_;
  const Lane* solo_lane_ = nullptr;  // Of the solo step that is running.
  bool in_spell_ = false;
  std::optional<Duration> solo_since_;  // When the spell began, or the wait for it.
};

}  // namespace winnow
