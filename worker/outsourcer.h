#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "core/units.h"
#include "proto/protocol.pb.h"

namespace winnow {

// Sends host stages to other workers, by way of the coordinator, and waits for them. Thread-safe.
class Outsourcer {
 public:
  using Send = std::function<void(pb::FromWorker)>;

  explicit Outsourcer(Send send) : send_(std::move(send)) {}

  // Nothing if no helper did it, whatever the cause.
  std::optional<std::string> Ask(uint64_t job, std::string request, Duration patience,
                                 const std::stop_token& stop);

  void Allow(const pb::RemoteSlots& slots);
  void Receive(const pb::Relayed& reply);
  // No reply will come to what has been asked, and nothing may be asked until it is allowed again.
  void CutOff();

 private:
  const Send send_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable_any replied_;
  std::set<uint64_t> allowed_;                              // Jobs.
  std::map<uint64_t, std::optional<pb::Relayed>> replies_;  // By ticket; empty until it comes.
  uint64_t tickets_ = 0;
};

}  // namespace winnow
