#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "core/space.h"
#include "proto/protocol.pb.h"

namespace winnow {

// What a worker gives each of its jobs. The functions are thread-safe.
struct Services {
  Path directory;
  size_t slots = 1;
  OpenWorkload open;
  std::function<Status(const std::string& digest, AtomicFile& into, std::stop_token)> download;
  std::function<void(const pb::Entry&)> report;
  // This worker cannot go on with the job.
  std::function<void(uint64_t job, const Status& why)> refuse;
};

// One job on one worker: its files on disk and its backend's workload. Thread-safe.
class Assignment {
 public:
  // The services outlive the assignment.
  static StatusOr<std::shared_ptr<Assignment>> Open(const Services& services, pb::Offer offer,
                                                    std::stop_token stop);
  ~Assignment();

  const pb::Job& job() const { return offer_.job(); }
  const Services& services() const { return services_; }
  Workload& workload() const { return *workload_; }
  const Space& space(size_t problem) const { return spaces_[problem]; }

  pb::Answer Acceptance() const;
  // The placement that the lease is for, or nothing if this job cannot run it here.
  std::optional<size_t> PlacementOf(const pb::Lease& lease) const;

 private:
  Assignment(const Services& services, pb::Offer offer);

  Status FetchFiles(const Path& into, const std::stop_token& stop) const;

  const Services& services_;
  const pb::Offer offer_;
  const Path directory_;
  std::vector<Space> spaces_;
  std::unique_ptr<Workload> workload_;
};

}  // namespace winnow
