#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <mutex>
#include <string>

#include "coordinator/coordinator.h"

namespace winnow {

// Which blobs the workers of each pool may download: those of the pool's jobs. Thread-safe.
class PoolFiles {
 public:
  explicit PoolFiles(Coordinator& coordinator) : coordinator_(coordinator) {}

  Status CheckUses(const std::string& pool, const std::string& digest);

 private:
  using Digests = absl::flat_hash_set<std::string>;

  Coordinator& coordinator_;
  std::mutex mutex_;
  // By pool and job, for the jobs that were running when a digest was last not found.
  std::map<std::string, std::map<uint64_t, Digests>> known_;
};

}  // namespace winnow
