#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/database.h"
#include "core/units.h"
#include "proto/db.pb.h"
#include "proto/failure_groups.pb.h"
#include "proto/job.pb.h"
#include "proto/records.pb.h"

namespace winnow {

// Jobs and results, laid out in a database as docs/store.md describes.
//
// Writes collect until Commit, so that a crash keeps all of them or none. Single reads see them,
// as does ForEachResult; other scans do not. A read that fails returns nothing and makes
// status() and every later Commit fail, so nothing that was decided from it is ever kept.
//
// One thread uses a Store. Any number of them may read one database while one writes it.
class Store {
 public:
  static constexpr uint64_t kFormat = 1;
  static constexpr int kEpochBits = 20;

  explicit Store(Database& database) : database_(database) {}

  // Marks an empty database with this format, and refuses one of any other.
  Status CheckFormat();
  Status Commit();
  const Status& status() const { return status_; }
  bool has_uncommitted() const { return !batch_.puts.empty() || !batch_.erased_prefixes.empty(); }

  void Put(const pb::JobStatus& status);     // Without contests.
  std::vector<pb::JobStatus> JobStatuses();  // Oldest first.
  std::optional<pb::JobStatus> JobStatus(uint64_t id);
  void PutJob(uint64_t id, const pb::Job& job);
  pb::Job Job(uint64_t id);
  pb::Job Outline(uint64_t id);  // The job without its problems, which are most of a large one.
  void EraseJob(uint64_t id);    // With its committed contests.
  // At least the id of every job that is no longer here.
  void PutLastJobId(uint64_t id);
  uint64_t LastJobId();

  // Files a new contest under its job, and under a lineage that later jobs can find it by.
  void Add(const pb::Contest& contest, uint64_t lineage);
  void Put(const pb::Contest& contest);
  void Erase(const pb::Contest& contest);  // With its results.
  std::optional<uint64_t> JobOfContest(uint64_t contest);
  std::optional<pb::Contest> Contest(uint64_t contest);
  std::vector<pb::Contest> Contests(uint64_t job);
  std::vector<pb::Contest> Lineage(uint64_t lineage, size_t most);  // Newest first.

  void Put(uint64_t contest, Index index, const pb::Result& result);
  pb::Result Result(uint64_t contest, Index index);
  // Passes each serialised Result from `from` on, until `visit` returns false.
  using VisitResult = std::function<bool(Index, std::string_view)>;
  void ScanResults(uint64_t contest, Index from, const VisitResult& visit);
  // The same for those that have at any time failed or had artifacts. It reads no others.
  void ScanFailures(uint64_t contest, Index from, const VisitResult& visit);
  using ResultScan = decltype(&Store::ScanResults);
  void ForEachResult(uint64_t contest, const std::function<void(Index, const pb::Result&)>& visit);

  void PutFailureGroups(uint64_t job, const pb::FailureGroups& groups);
  pb::FailureGroups FailureGroups(uint64_t job);

  // Keeps the packed configs of a listed space for as long as the job, and returns their digest.
  std::string PutConfigs(uint64_t job, const std::string& packed);
  std::string Configs(const std::string& digest);

  void PutArtifacts(uint64_t contest, Index index, const std::string& archive);
  std::optional<std::string> Artifacts(uint64_t contest, Index index);

  void Put(const pb::Db& db);  // A version of a published DB.
  void Erase(const pb::DbVersion& version);
  std::optional<pb::Db> Db(const std::string& name, uint32_t number);  // 0 is the latest.
  // By name, then oldest first. An empty name means every DB.
  std::vector<pb::DbVersion> DbVersions(const std::string& name = "");

  // The number of the last outbox entry that was applied from one run of a worker.
  void PutDelivered(uint64_t origin, uint64_t last);
  uint64_t Delivered(uint64_t origin);

  // 0 until the store is restored from a backup, and another number each time that it is.
  void PutEpoch(uint64_t epoch);
  uint64_t Epoch();

  // The names of the workers that are to get no work.
  void PutDrained(const std::string& worker, bool drained);
  std::set<std::string> Drained();

 private:
  void ReleaseConfigs(uint64_t job);
  void ForgetWritten(uint64_t contest);
  void ErasePrefix(const std::string& prefix);
  std::optional<std::string> Get(const std::string& key);
  std::optional<uint64_t> GetNumber(const std::string& key);
  void Scan(const std::string& prefix, const std::string& from, const Database::Visit& visit);
  void Parse(std::string_view bytes, google::protobuf::MessageLite& message);

  Database& database_;
  Database::Batch batch_;
  Status status_;
  // For unfinished contests that this store added, while there is room: a bit for each index that
  // has a result, by index / 64. Nearly every read is of one that has none, and needs no database.
  absl::flat_hash_map<uint64_t, absl::flat_hash_map<uint64_t, uint64_t>> written_;
  size_t written_words_ = 0;
};

}  // namespace winnow
