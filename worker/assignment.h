#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "core/space.h"
#include "os/log.h"
#include "proto/protocol.pb.h"
#include "toolchain/tool_cache.h"
#include "worker/outsourcer.h"

namespace winnow {

class CardHealth;

// What a worker gives each of its jobs. The functions are thread-safe.
struct Services {
  using Consume = std::function<Status(std::string_view piece)>;

  Path directory;
  size_t slots = 1;
  OpenWorkload open;
  std::function<Status(const std::string& digest, const Consume& into, std::stop_token)> download;
  std::function<void(const pb::Entry&)> report;
  // This worker cannot go on with the job.
  std::function<void(uint64_t job, const Status& why)> refuse;
  // Nor can it begin the job yet.
  std::function<void(uint64_t job, const Status& why)> postpone;
  Log log = NoLog;
  uint64_t tool_cache_bytes = kDefaultToolCacheBytes;
  std::shared_ptr<ToolCache> tools;
  std::shared_ptr<Outsourcer> outsourcer;
  CardHealth* health = nullptr;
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

  // With no device, that is a refusal which offers to compile.
  pb::Answer Acceptance() const;
  // The placement that the lease is for, or nothing if this job cannot run it here.
  std::optional<size_t> PlacementOf(const pb::Lease& lease) const;

 private:
  Assignment(const Services& services, pb::Offer offer);

  StatusOr<std::string> FetchBlob(const std::string& digest, const std::stop_token& stop) const;
  Status FetchFiles(const Path& into, const std::stop_token& stop) const;

  const Services& services_;
  const pb::Offer offer_;
  const Path directory_;
  Tools tools_;
  std::vector<Space> spaces_;
  std::unique_ptr<Workload> workload_;
};

}  // namespace winnow
