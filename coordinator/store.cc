#include "coordinator/store.h"

#include <endian.h>

#include <algorithm>
#include <cstring>

#include "core/digest.h"
#include "db/rows.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr size_t kMostWrittenWords = 1'500'000;  // Some 35 MB.

enum class Table : char {
  kFormat = 'v',
  kEpoch = 'e',
  kLastJobId = 'n',
  kDrained = 'W',        // worker's name
  kJobStatus = 'J',      // job
  kJob = 'S',            // job
  kProblems = 'Q',       // job
  kFailureGroups = 'f',  // job
  kContest = 'C',        // job, contest
  kContestJob = 'c',     // contest
  kLineage = 'L',        // lineage, complement of job
  kResult = 'R',         // contest, index
  kFailure = 'F',        // contest, index
  kArtifacts = 'A',      // contest, index
  kConfigs = 'G',        // digest
  kConfigsUser = 'g',    // digest, job
  kDelivered = 'D',      // origin
  kDbVersion = 'P',      // name, 0 byte, number
  kDb = 'p',             // name, 0 byte, number
};

// Big-endian, so that keys sort by number.
std::string Encode(uint64_t number) {
  number = htobe64(number);
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// The number at the end of `bytes`.
uint64_t Decode(std::string_view bytes) {
  uint64_t number = 0;
  if (bytes.size() >= sizeof number)
    std::memcpy(&number, bytes.end() - sizeof number, sizeof number);
  return be64toh(number);
}

template <typename... Numbers>
std::string Key(Table table, Numbers... numbers) {
  std::string key(1, static_cast<char>(table));
  key.reserve(1 + 8 * sizeof...(numbers));
  (key.append(Encode(numbers)), ...);
  return key;
}

std::string Key(Table table, const pb::DbVersion& version) {
  return Key(table) + version.name() + '\0' + Encode(version.number());
}

bool IsIndexedAsFailure(const pb::Attempt& attempt) {
  return IsFailing(OutcomeOf(attempt)) || attempt.has_artifacts();
}

}  // namespace

Status Store::CheckFormat() {
  const std::optional<uint64_t> format = GetNumber(Key(Table::kFormat));
  if (!format) batch_.puts[Key(Table::kFormat)] = Encode(kFormat);
  if (format && *format != kFormat) {
    return BadInput("the store has format {}, and this winnow reads format {}; upgrade winnow",
                    *format, kFormat);
  }
  return Commit();
}

Status Store::Commit() {
  RETURN_IF_ERROR(status_);
  if (!has_uncommitted()) return OkStatus();
  RETURN_IF_ERROR(database_.Write(batch_));
  batch_ = {};
  return OkStatus();
}

void Store::Put(const pb::JobStatus& status) {
  batch_.puts[Key(Table::kJobStatus, status.record().id())] = status.SerializeAsString();
}

std::vector<pb::JobStatus> Store::JobStatuses() {
  std::vector<pb::JobStatus> statuses;
  Scan(Key(Table::kJobStatus), {}, [&](std::string_view, std::string_view value) {
    Parse(value, statuses.emplace_back());
    return true;
  });
  return statuses;
}

std::optional<pb::JobStatus> Store::JobStatus(uint64_t id) {
  std::optional<pb::JobStatus> status;
  if (const auto bytes = Get(Key(Table::kJobStatus, id))) Parse(*bytes, status.emplace());
  return status;
}

void Store::PutJob(uint64_t id, const pb::Job& job) {
  pb::Job outline = job;
  pb::Job problems;
  problems.mutable_problems()->Swap(outline.mutable_problems());
  batch_.puts[Key(Table::kJob, id)] = outline.SerializeAsString();
  batch_.puts[Key(Table::kProblems, id)] = problems.SerializeAsString();
}

pb::Job Store::Job(uint64_t id) {
  pb::Job job;  // Messages that are joined are read as one.
  Parse(Get(Key(Table::kJob, id)).value_or("") + Get(Key(Table::kProblems, id)).value_or(""), job);
  return job;
}

pb::Job Store::Outline(uint64_t id) {
  pb::Job job;
  Parse(Get(Key(Table::kJob, id)).value_or(""), job);
  return job;
}

void Store::EraseJob(uint64_t id) {
  for (const pb::Contest& contest : Contests(id)) Erase(contest);
  ReleaseConfigs(id);
  for (const Table table :
       {Table::kJobStatus, Table::kJob, Table::kProblems, Table::kFailureGroups}) {
    ErasePrefix(Key(table, id));
  }
  PutLastJobId(std::max(LastJobId(), id));
}

void Store::PutLastJobId(uint64_t id) { batch_.puts[Key(Table::kLastJobId)] = Encode(id); }

uint64_t Store::LastJobId() { return GetNumber(Key(Table::kLastJobId)).value_or(0); }

void Store::Add(const pb::Contest& contest, uint64_t lineage) {
  written_.try_emplace(contest.id());
  Put(contest);
  batch_.puts[Key(Table::kContestJob, contest.id())] = Encode(lineage) + Encode(contest.job());
  batch_.puts[Key(Table::kLineage, lineage, ~contest.job())] = Encode(contest.id());
}

void Store::Put(const pb::Contest& contest) {
  batch_.puts[Key(Table::kContest, contest.job(), contest.id())] = contest.SerializeAsString();
  if (contest.phase() == pb::Contest::DONE) ForgetWritten(contest.id());
}

void Store::Erase(const pb::Contest& contest) {
  ForgetWritten(contest.id());
  if (const auto filed = Get(Key(Table::kContestJob, contest.id()))) {
    ErasePrefix(Key(Table::kLineage, Decode(filed->substr(0, sizeof(uint64_t))), ~contest.job()));
  }
  for (const std::string& prefix :
       {Key(Table::kContest, contest.job(), contest.id()), Key(Table::kContestJob, contest.id()),
        Key(Table::kResult, contest.id()), Key(Table::kFailure, contest.id()),
        Key(Table::kArtifacts, contest.id())}) {
    ErasePrefix(prefix);
  }
}

std::optional<uint64_t> Store::JobOfContest(uint64_t contest) {
  return GetNumber(Key(Table::kContestJob, contest));
}

std::optional<pb::Contest> Store::Contest(uint64_t contest) {
  std::optional<pb::Contest> record;
  const auto bytes = Get(Key(Table::kContest, JobOfContest(contest).value_or(0), contest));
  if (bytes) Parse(*bytes, record.emplace());
  return record;
}

std::vector<pb::Contest> Store::Contests(uint64_t job) {
  std::vector<pb::Contest> contests;
  Scan(Key(Table::kContest, job), {}, [&](std::string_view, std::string_view value) {
    Parse(value, contests.emplace_back());
    return true;
  });
  std::ranges::sort(contests, {}, [](const pb::Contest& contest) {
    return std::pair(contest.problem(), ClassKey(contest.device_class()));
  });
  return contests;
}

std::vector<pb::Contest> Store::Lineage(uint64_t lineage, size_t most) {
  std::vector<pb::Contest> contests;
  Scan(Key(Table::kLineage, lineage), {}, [&](std::string_view key, std::string_view value) {
    if (const auto bytes = Get(Key(Table::kContest, ~Decode(key), Decode(value)))) {
      Parse(*bytes, contests.emplace_back());
    }
    return contests.size() < most;
  });
  return contests;
}

void Store::Put(uint64_t contest, Index index, const pb::Result& result) {
  batch_.puts[Key(Table::kResult, contest, index)] = result.SerializeAsString();
  if (std::ranges::any_of(result.attempts(), IsIndexedAsFailure)) {
    batch_.puts[Key(Table::kFailure, contest, index)] = "";
  }
  const auto written = written_.find(contest);
  if (written == written_.end()) return;
  const auto [word, is_new] = written->second.try_emplace(index / 64);
  word->second |= uint64_t{1} << index % 64;
  if (is_new && ++written_words_ > kMostWrittenWords) ForgetWritten(contest);
}

void Store::ForgetWritten(uint64_t contest) {
  if (const auto written = written_.extract(contest)) written_words_ -= written.mapped().size();
}

pb::Result Store::Result(uint64_t contest, Index index) {
  pb::Result result;
  if (const auto written = written_.find(contest); written != written_.end()) {
    const auto word = written->second.find(index / 64);
    if (word == written->second.end() || (word->second >> index % 64 & 1) == 0) return result;
  }
  if (const auto bytes = Get(Key(Table::kResult, contest, index))) Parse(*bytes, result);
  return result;
}

void Store::ScanResults(uint64_t contest, Index from, const VisitResult& visit) {
  Scan(Key(Table::kResult, contest), Key(Table::kResult, contest, from),
       [&](std::string_view key, std::string_view value) { return visit(Decode(key), value); });
}

void Store::ScanFailures(uint64_t contest, Index from, const VisitResult& visit) {
  Scan(Key(Table::kFailure, contest), Key(Table::kFailure, contest, from),
       [&](std::string_view key, std::string_view) {
         const std::optional<std::string> result = Get(Key(Table::kResult, contest, Decode(key)));
         return result && visit(Decode(key), *result);
       });
}

void Store::ForEachResult(uint64_t contest,
                          const std::function<void(Index, const pb::Result&)>& visit) {
  pb::Result result;
  const auto pass = [&](std::string_view key, std::string_view bytes) {
    Parse(bytes, result);
    visit(Decode(key), result);
  };
  const std::string prefix = Key(Table::kResult, contest);
  Scan(prefix, {}, [&](std::string_view key, std::string_view bytes) {
    if (batch_.puts.empty() || !batch_.puts.contains(std::string(key))) pass(key, bytes);
    return true;
  });
  // A contest can begin in the very round in which a late delivery has changed its results.
  for (auto put = batch_.puts.lower_bound(prefix);
       put != batch_.puts.end() && put->first.starts_with(prefix); ++put) {
    pass(put->first, put->second);
  }
}

void Store::PutFailureGroups(uint64_t job, const pb::FailureGroups& groups) {
  batch_.puts[Key(Table::kFailureGroups, job)] = groups.SerializeAsString();
}

pb::FailureGroups Store::FailureGroups(uint64_t job) {
  pb::FailureGroups groups;
  Parse(Get(Key(Table::kFailureGroups, job)).value_or(""), groups);
  return groups;
}

std::string Store::PutConfigs(uint64_t job, const std::string& packed) {
  const std::string digest = Digest().Append(packed).Hex();
  const std::string key = Key(Table::kConfigs) + digest;
  if (!Get(key)) batch_.puts[key] = packed;
  batch_.puts[Key(Table::kConfigsUser) + digest + Encode(job)] = "";
  return digest;
}

std::string Store::Configs(const std::string& digest) {
  return Get(Key(Table::kConfigs) + digest).value_or("");
}

void Store::ReleaseConfigs(uint64_t job) {
  const std::string users = Key(Table::kConfigsUser);
  const auto digest_in = [](std::string_view key) {
    return std::string(key.substr(1, key.size() - 1 - sizeof job));
  };
  std::set<std::string> used;
  std::set<std::string> released;
  Scan(users, {}, [&](std::string_view key, std::string_view) {
    if (Get(std::string(key))) (Decode(key) == job ? released : used).insert(digest_in(key));
    return true;
  });
  for (auto put = batch_.puts.lower_bound(users);
       put != batch_.puts.end() && put->first.starts_with(users); ++put) {
    used.insert(digest_in(put->first));
  }
  for (const std::string& digest : released) {
    ErasePrefix(users + digest + Encode(job));
    if (!used.contains(digest)) ErasePrefix(Key(Table::kConfigs) + digest);
  }
}

void Store::PutArtifacts(uint64_t contest, Index index, const std::string& archive) {
  batch_.puts[Key(Table::kArtifacts, contest, index)] = archive;
}

std::optional<std::string> Store::Artifacts(uint64_t contest, Index index) {
  return Get(Key(Table::kArtifacts, contest, index));
}

void Store::Put(const pb::Db& db) {
  batch_.puts[Key(Table::kDbVersion, db.version())] = db.version().SerializeAsString();
  batch_.puts[Key(Table::kDb, db.version())] = db.SerializeAsString();
}

void Store::Erase(const pb::DbVersion& version) {
  ErasePrefix(Key(Table::kDbVersion, version));
  ErasePrefix(Key(Table::kDb, version));
}

std::optional<pb::Db> Store::Db(const std::string& name, uint32_t number) {
  const std::vector<pb::DbVersion> versions = DbVersions(name);
  const auto version = std::find_if(versions.rbegin(), versions.rend(), [&](const auto& one) {
    return number == 0 || one.number() == number;
  });
  std::optional<pb::Db> db;
  if (version == versions.rend()) return db;
  if (const auto bytes = Get(Key(Table::kDb, *version))) Parse(*bytes, db.emplace());
  return db;
}

std::vector<pb::DbVersion> Store::DbVersions(const std::string& name) {
  std::vector<pb::DbVersion> versions;
  Scan(Key(Table::kDbVersion) + (name.empty() ? name : name + '\0'), {},
       [&](std::string_view, std::string_view value) {
         Parse(value, versions.emplace_back());
         return true;
       });
  return versions;
}

void Store::PutDelivered(uint64_t origin, uint64_t last) {
  batch_.puts[Key(Table::kDelivered, origin)] = Encode(last);
}

uint64_t Store::Delivered(uint64_t origin) {
  return GetNumber(Key(Table::kDelivered, origin)).value_or(0);
}

void Store::PutEpoch(uint64_t epoch) { batch_.puts[Key(Table::kEpoch)] = Encode(epoch); }

uint64_t Store::Epoch() { return GetNumber(Key(Table::kEpoch)).value_or(0); }

void Store::PutDrained(const std::string& worker, bool drained) {
  batch_.puts[Key(Table::kDrained) + worker] = Encode(drained ? 1 : 0);
}

std::set<std::string> Store::Drained() {
  std::set<std::string> workers;
  Scan(Key(Table::kDrained), {}, [&](std::string_view key, std::string_view value) {
    if (Decode(value) != 0) workers.emplace(key.substr(1));
    return true;
  });
  return workers;
}

void Store::ErasePrefix(const std::string& prefix) {
  auto put = batch_.puts.lower_bound(prefix);
  while (put != batch_.puts.end() && put->first.starts_with(prefix)) put = batch_.puts.erase(put);
  batch_.erased_prefixes.insert(prefix);
}

std::optional<std::string> Store::Get(const std::string& key) {
  if (const auto put = batch_.puts.find(key); put != batch_.puts.end()) return put->second;
  const auto after = batch_.erased_prefixes.upper_bound(key);
  if (after != batch_.erased_prefixes.begin() && key.starts_with(*std::prev(after))) {
    return std::nullopt;
  }
  auto value = database_.Get(key);
  status_.Update(value.status());
  return std::move(value).value_or(std::nullopt);
}

std::optional<uint64_t> Store::GetNumber(const std::string& key) {
  const std::optional<std::string> bytes = Get(key);
  return bytes ? std::optional(Decode(*bytes)) : std::nullopt;
}

void Store::Scan(const std::string& prefix, const std::string& from, const Database::Visit& visit) {
  status_.Update(database_.Scan(prefix, from, visit));
}

void Store::Parse(std::string_view bytes, google::protobuf::MessageLite& message) {
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return;
  status_.Update(
      absl::DataLossError(fmt::format("the store holds a damaged {}", message.GetTypeName())));
}

}  // namespace winnow
