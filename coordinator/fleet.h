#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/isolation.h"
#include "coordinator/open_job.h"
#include "proto/protocol.pb.h"

namespace winnow {

using CardId = std::pair<WorkerId, std::string>;

// Long enough that a round trip is nothing beside it; short enough that an urgent job gets in.
inline constexpr Duration kLeaseTime = std::chrono::milliseconds(250);

// The connected workers, the leases that they hold, and the messages that they are to be sent.
class Fleet {
 public:
  struct Worker {
    const std::string& name() const { return hello.name(); }
    size_t slots() const { return std::max<size_t>(hello.slots(), 1); }

    pb::Hello hello;  // Without what it held.
    bool draining = false;
    std::set<uint64_t> leases;
    std::map<uint64_t, pb::Answer> answers;  // By job.
    // By job and card: how long one candidate takes.
    std::map<std::pair<uint64_t, std::string>, Duration> paces;
    pb::Activity activity;
  };
  struct Lease {
    CardId card;
    OpenJob* job = nullptr;  // Which outlives its leases.
    uint64_t contest = 0;
    Duration since{0};  // Granted, or last recalled.
    size_t left = 0;    // About how many of its candidates have been neither run nor handed back.
  };
  using Messages = std::vector<std::pair<WorkerId, pb::ToWorker>>;

  const std::map<uint64_t, Lease>& leases() const { return leases_; }
  // The leases of each card that has any.
  const std::map<CardId, std::set<uint64_t>>& held() const { return held_; }
  // About how many candidates the card has yet to run.
  size_t Unfinished(const CardId& card) const;
  // How many leases are out for the job, and for all of its submitter's.
  size_t LeasesOf(const OpenJob& job) const;
  size_t ShareOf(const OpenJob& job) const;
  bool Holds(WorkerId worker, uint64_t job) const;

  void Hold(WorkerId worker, OpenJob& job, const pb::Lease& lease, Duration now);
  // Follows the entry's lease, if that still stands, and releases it at its end.
  void Note(const pb::Entry& entry);
  // Its contest takes back whatever it has not finished.
  void Release(uint64_t lease);
  void ReleaseIf(WorkerId worker, const std::function<bool(const Lease&)>& unwanted);
  // Releases the card's leases of the job, and blames the one that may have made it sick.
  void TakeFromUnfit(WorkerId worker, const pb::Answer::Device& device, OpenJob& job);
  // Asks for what has not begun, unless the lease was granted or recalled just now.
  void Recall(uint64_t lease, Duration now);
  // Recalls those of paused jobs and of draining workers, and what a budget has no time for.
  void RecallUnwanted(Duration now);

  // Returns an empty message, to be filled in.
  pb::ToWorker& Send(WorkerId worker);
  Messages TakeMessages() { return std::exchange(messages_, {}); }

  std::map<WorkerId, Worker> workers;  // One is erased only when it holds no lease.
  std::set<std::string> drained;       // Names, of workers that are connected or not.
  Isolation isolation;

 private:
  std::map<uint64_t, Lease> leases_;
  std::map<CardId, std::set<uint64_t>> held_;
  // Counts of leases, where they are not 0.
  std::map<uint64_t, size_t> by_job_;
  std::map<std::string, size_t> by_submitter_;
  Messages messages_;
};

}  // namespace winnow
