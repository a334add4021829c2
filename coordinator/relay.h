#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "proto/protocol.pb.h"

namespace winnow {

// Passes compiles from workers that have devices (askers) to workers of the same job that have none
// (helpers), and the replies back. It has no I/O, and keeps no payload: a request goes at once to a
// free slot, or back. Every request is answered once, unless its asker or its job has gone.
//
// Each helper's slots are shared out evenly among the askers that hold work, so that few requests
// find no slot. Nothing here is stored, since an asker can always do a compile itself.
class Relay {
 public:
  using Worker = uint64_t;
  using Asker = std::pair<Worker, uint64_t>;  // With a job.
  // Returns an empty message that will be sent to the worker.
  using Send = std::function<pb::ToWorker&(Worker)>;

  explicit Relay(Send send) : send_(std::move(send)) {}

  // Only for a job that the worker may run.
  void Answered(Worker worker, size_t slots, const pb::Answer& answer);
  void Receive(Worker worker, const pb::Relayed& message);
  void Lost(Worker worker);
  void Ended(uint64_t job);

  // Tells askers of any change in their share. Call it now and then.
  void Share(const std::function<bool(const Asker&)>& holds_work,
             const std::function<bool(Worker)>& takes_work);

 private:
  struct Request {
    Asker asker;
    uint64_t ticket = 0;  // The asker's.
  };
  struct Helper {
    bool Serves(const Asker& asker) const {
      return open && jobs.contains(asker.second) && !unfit.contains(asker);
    }
    size_t free() const { return slots > requests.size() ? slots - requests.size() : 0; }

    size_t slots = 0;
    bool open = true;
    std::set<uint64_t> jobs;
    std::set<Asker> unfit;
    std::map<uint64_t, Request> requests;  // By the ticket that it was given.
  };
  struct Standing {
    bool holds_work = false;
    uint32_t slots = 0;
  };

  void Forward(const Request& request, const pb::Relayed& message);
  void Reply(const Request& request, pb::Relayed reply);
  void Return(const Request& request);

  const Send send_;
  std::map<Worker, Helper> helpers_;
  std::map<Asker, Standing> askers_;
  uint64_t tickets_ = 0;
  bool changed_ = false;  // Since the slots were last shared out.
};

}  // namespace winnow
