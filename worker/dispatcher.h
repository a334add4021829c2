#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "worker/task.h"
#include "worker/timesheet.h"
#include "worker/usher.h"

namespace winnow {

// Has a worker's leases, and decides when a card asks for another and when a candidate begins. Its
// usher then decides which step goes next. It has no thread and no clock.
class Dispatcher {
 public:
  explicit Dispatcher(size_t slots) : slots_(slots), usher_(slots) {}
  Dispatcher(const Dispatcher&) = delete;

  // The card can take work; or it has had an answer to its request, and should ask again.
  void Ask(const std::string& card);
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
  void SetRemoteSlots(uint64_t job, size_t slots) { usher_.SetRemoteSlots(job, slots); }
  void ForgetRemoteSlots() { usher_.ForgetRemoteSlots(); }
  // Gives up the lease's candidates that have yet to reach the card, and returns the entry that
  // says so, if there were any. It keeps one that has waited for less time than it took to compile.
  std::optional<pb::Entry> Recall(uint64_t lease);
  // Stops and forgets the work of a job, or of all.
  void Drop(std::optional<uint64_t> job);
  void DropLeases(const std::function<bool(const pb::Lease&)>& unwanted);
  std::vector<pb::Lease> Held() const;
  bool holds_any() const { return !batches_.empty(); }

  // Says what time it is, which Admit does too. Wall time counts from the first call.
  void Clock(Duration now) { timesheet_.Clock(now); }
  pb::Activity TakeActivity() { return timesheet_.Take(); }

  // The steps to take now. Each must come back through Finish.
  std::vector<Task> Admit(Duration now);
  void Finish(Task task, Duration elapsed);

  // What is of no more use. Destroying it may be slow.
  std::vector<Task> TakeTrash() { return std::exchange(trash_, {}); }

 private:
  // What the coordinator has been told of a card.
  struct Told {
    bool wants = false;
    std::set<uint64_t> backlog;
  };

  std::shared_ptr<JobTurn> TurnOf(const pb::Lease& lease);
  void Start(const std::shared_ptr<Batch>& batch, std::unique_ptr<Errand> errand,
             std::optional<Index> index);
  void Queue(Task task);
  void Retire(Task task);
  void EndIfDone(const std::shared_ptr<Batch>& batch);
  void Discard(const std::function<bool(const Task&)>& unwanted);
  void BeginCandidates();
  size_t Lookahead(const Batch& batch) const;

  const size_t slots_;
  Duration floor_{0};  // Of the submitters' usage.
  std::map<std::string, SubmitterTurn> submitters_;
  std::map<uint64_t, std::shared_ptr<JobTurn>> turns_;  // By job.
  std::map<std::string, Told> cards_;
  Flows flows_;
  std::map<uint64_t, std::shared_ptr<Batch>> batches_;  // By lease.
  std::list<std::shared_ptr<Batch>> stocked_;           // With candidates to begin, in turn.
  bool restocked_ = false;                              // Since the last TakeBacklogs.
  Usher usher_;
  Timesheet timesheet_{flows_};
  std::vector<Task> trash_;
};

}  // namespace winnow
