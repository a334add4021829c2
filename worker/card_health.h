#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "core/units.h"
#include "proto/protocol.pb.h"

namespace winnow {

// Which of a worker's GPUs take no work, and what each has reported lately. A quarantine lasts as
// long as the process. Thread-safe.
class CardHealth {
 public:
  struct Hooks {
    std::function<void(const pb::Entry&)> report;
    // The card has become unfit for one job or for all. It may call any of this class.
    std::function<void(const std::string& card)> changed;
  };

  explicit CardHealth(Hooks hooks) : hooks_(std::move(hooks)) {}

  // Passes on an entry of the lease, unless its card is quarantined.
  void Report(const pb::Lease& lease, const pb::Entry& entry, Duration now);

  // Takes the lease's card from every job, and has its recent results redone. `passed_before` is
  // whether it passed a probe at the start of this lease.
  void Quarantine(const pb::Lease& lease, const std::string& why, bool passed_before);
  // Takes the lease's card from that job only, until the job is forgotten.
  void Withdraw(const pb::Lease& lease, const std::string& why);
  void Forget(uint64_t job);

  bool IsFit(uint64_t job, const std::string& card) const;
  // Says in the device whether and why it is unfit.
  void Annotate(uint64_t job, pb::Answer::Device& device) const;

 private:
  struct Recent {
    Duration when;
    uint64_t lease = 0;
    uint64_t contest = 0;
    uint32_t card_number = 0;
    Index index = 0;
  };
  struct Chart {
    std::deque<Recent> recent;
    pb::Answer::Device quarantine;              // Only the fields that say so.
    std::map<uint64_t, std::string> withdrawn;  // By job.
  };

  const Hooks hooks_;
  mutable std::mutex mutex_;
  std::map<std::string, Chart> charts_;  // By card. Guarded by mutex_.
};

}  // namespace winnow
