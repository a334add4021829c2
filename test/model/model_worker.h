#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "test/model/timeline.h"
#include "worker/assignment.h"
#include "worker/dispatcher.h"
#include "worker/outbox.h"
#include "worker/shifts.h"

namespace winnow {

// The step that a model worker is taking. A workload's trials add to its time.
struct Meter {
  Duration start{0};
  Duration spent{0};
  const pb::Lease* lease = nullptr;
};

// One run of a worker in simulated time. Its dispatcher, shifts, stopping rule and outbox are the
// real ones; it stands in for the threads around them. A step is worked out when it begins, and
// what it reports is held back until its time has passed.
class ModelWorker {
 public:
  struct Settings {
    std::string name;
    Path directory;
    size_t slots = 1;
    std::function<std::unique_ptr<Workload>(const pb::Job&, Meter&)> open;
    // Sees each entry on its way into the outbox.
    std::function<void(pb::Entry&)> stamp = [](pb::Entry&) {};
  };
  using Send = std::function<void(pb::FromWorker)>;

  ModelWorker(Timeline& timeline, const Settings& settings);

  Process& process() { return process_; }
  void Connected(Send send);
  void Disconnected() { send_ = nullptr; }
  void Handle(const pb::ToWorker& message);
  // It holds no job, and has nothing to report.
  bool at_rest() const { return jobs_.empty() && outbox_->empty(); }

 private:
  struct Job {
    std::shared_ptr<Assignment> assignment;
    Shifts shifts;
  };
  struct Running {
    Task task;
    Duration took{0};
    std::vector<pb::Entry> entries;
  };

  void Consider(const pb::Offer& offer);
  void Dispatch();
  void Finish(std::list<Running>::iterator running);
  void Report(pb::Entry entry);
  void Flush();
  void Say(pb::FromWorker message);

  Timeline& timeline_;
  const Settings& settings_;
  Process process_;
  Meter meter_;
  Services services_;
  const std::unique_ptr<Outbox> outbox_;
  std::map<uint64_t, Job> jobs_;
  Dispatcher dispatcher_;
  std::list<Running> running_;
  Send send_;  // Null without a connection.
  bool flush_due_ = false;
};

}  // namespace winnow
