#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "worker/assignment.h"
#include "worker/card_health.h"
#include "worker/pipeline.h"
#include "worker/shifts.h"

namespace winnow {

// Does what a coordinator's messages ask, knowing nothing of how they travel.
class Worker {
 public:
  // Must be thread-safe, and not block.
  using Send = std::function<void(pb::FromWorker)>;

  // It supplies `refuse`, `postpone`, `tools`, `outsourcer` and `health` itself.
  Worker(Services services, std::string name, Send send);
  ~Worker();

  // The first message of each connection. One thread makes this call and the next.
  pb::Hello Greet();
  void Handle(const pb::ToWorker& message);
  // Whether it has a lease. Any thread may ask.
  bool HoldsWork();
  // Stops all work and reports each lease as ended, so that none is lost with the connection.
  void HandBack();
  // The connection is lost, and with it the compiles that others were doing.
  void CutOff();

 private:
  struct Job {
    std::string digest;
    std::shared_ptr<Assignment> assignment;  // Null until it is open. Guarded by mutex_.
    bool refused = false;                    // Guarded by mutex_.
    Shifts shifts;
    std::stop_source favours;
    std::jthread opener;
  };

  void Consider(const pb::Offer& offer);
  void Accept(const Assignment& assignment);
  void Refuse(uint64_t job, const Status& why);
  void Help(const pb::Relayed& request);
  void Bench(const std::string& card);
  void Take(const pb::Lease& lease);
  std::unique_ptr<Shift> ShiftFor(const pb::Lease& lease);
  void Drop(uint64_t job);

  Services services_;
  const std::string name_;
  const Send send_;
  CardHealth health_;
  std::mutex answer_mutex_;  // Keeps answers in the order of the cards' health. Taken last.
  std::map<std::string, pb::Answer::Device> quarantined_;  // Guarded by answer_mutex_.
  std::mutex mutex_;
  std::map<uint64_t, Job> jobs_;  // Changed only by the one thread, and with mutex_ held.
  Pipeline pipeline_;
};

}  // namespace winnow
