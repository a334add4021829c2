#include "coordinator/library.h"

#include <algorithm>
#include <set>

#include "coordinator/rights.h"
#include "core/suggestion.h"
#include "db/overlay.h"
#include "db/rows.h"
#include "os/clock.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

template <typename Field, typename Item>
void AddOnce(Field& field, Item item) {
  if (std::find(field.begin(), field.end(), item) == field.end()) field.Add(std::move(item));
}

Status CheckLatest(const pb::Grant& grant, const std::vector<pb::DbVersion>& versions) {
  if (versions.empty() || Sees(grant, versions.back())) return OkStatus();
  return absl::PermissionDeniedError(
      fmt::format("the token \"{}\" may not see the DB {}, which was tuned in another pool",
                  grant.name(), versions.back().name()));
}

Status CheckPublishable(const pb::Job& job, const pb::JobRecord& record,
                        const pb::Publication& publication) {
  if (job.kind() != pb::Job::TUNE) {
    return BadInput("job {} is no tune, so it has no winners to publish", record.id());
  }
  if (record.state() == pb::JobRecord::RUNNING) {
    return BadInput("job {0} is still running; `winnow wait {0}` follows it", record.id());
  }
  if (record.state() != pb::JobRecord::DONE && !publication.allow().unfinished()) {
    return BadInput("job {} is {}; --allow-unfinished publishes the problems that it did finish",
                    record.id(), Name(record.state()));
  }
  return OkStatus();
}

void NoteToolchains(const pb::Db& part, pb::DbVersion& version) {
  for (const pb::DbSource& source : part.sources()) {
    const std::string& tools =
        source.toolchain().empty() ? source.environment() : source.toolchain();
    if (!tools.empty()) AddOnce(*version.mutable_toolchains(), tools);
  }
}

}  // namespace

StatusOr<pb::DbVersion> Library::Publish(const pb::Grant& grant,
                                         const pb::Publication& publication) {
  RETURN_IF_ERROR(CheckPublishes(grant));
  RETURN_IF_ERROR(CheckDbName(publication.name()));
  const std::lock_guard lock(publishing_);
  // A version that a full disk has held up is written first, or its number would be given again.
  RETURN_IF_ERROR(coordinator_.Write([](Store&) {}));
  Store store = coordinator_.Reader();
  const std::vector<pb::DbVersion> versions = store.DbVersions(publication.name());
  RETURN_IF_ERROR(CheckLatest(grant, versions));
  const auto sent = std::ranges::find(versions, publication.nonce(), &pb::DbVersion::nonce);
  if (publication.nonce() != 0 && sent != versions.end()) return *sent;

  pb::DbVersion version;
  version.set_name(publication.name());
  if (!versions.empty()) *version.mutable_pools() = versions.back().pools();
  std::vector<pb::Db> parts;
  for (const pb::Db& import : publication.imports()) {
    RETURN_IF_ERROR(CheckWellFormed(import));
    parts.push_back(import);
    version.add_files(Name(import.version()));
    // A copy of a version stays in that version's pools.
    const auto& pools = grant.pools().empty() ? import.version().pools() : grant.pools();
    for (const std::string& pool : pools) AddOnce(*version.mutable_pools(), pool);
  }
  for (const std::string& id : publication.jobs()) {
    ASSIGN_OR_RETURN(parts.emplace_back(), RowsToPublish(grant, publication, id, version));
  }
  if (parts.empty() && publication.dry_run()) return version;
  for (const pb::Db& part : parts) NoteToolchains(part, version);
  version.set_published_unix_ms(NowUnixMs());
  version.set_publisher(grant.name().empty() ? publication.publisher() : grant.name());
  version.set_nonce(publication.nonce());

  pb::Db last = store.Db(publication.name(), 0).value_or(pb::Db());
  RETURN_IF_ERROR(store.status());
  ASSIGN_OR_RETURN(pb::Db db, LayOver(std::move(last), std::move(parts), publication.allow()));
  db.mutable_version()->MergeFrom(version);
  if (db.ByteSizeLong() > kMaxDbBytes) {
    return BadInput("a version can take {} MiB; publish under several names", kMaxDbBytes >> 20);
  }
  if (!publication.dry_run()) {
    RETURN_IF_ERROR(coordinator_.Write([&](Store& writer) { writer.Put(db); }));
  }
  return db.version();
}

StatusOr<pb::Db> Library::RowsToPublish(const pb::Grant& grant, const pb::Publication& publication,
                                        const std::string& id, pb::DbVersion& version) {
  pb::JobRef ref;
  ref.set_id(id);
  ref.set_submitter(publication.publisher());
  Vouch(grant, ref);
  pb::JobStatus status;
  RETURN_IF_ERROR(coordinator_.Call([&](Scheduler& scheduler) {
    ASSIGN_OR_RETURN(const pb::JobStatus* const found, scheduler.book().Find(ref));
    status = *found;
    return CheckSees(grant, status.record());
  }));
  const pb::JobRecord& record = status.record();
  // Anybody can give a job any name.
  if (!record.may_publish() && id != "last" && id != std::to_string(record.id())) {
    return BadInput(
        "the latest job of that name is {0}, from \"{1}\", who may not publish; if that is the "
        "one, name it as {0}",
        record.id(), record.submitter());
  }
  Store store = coordinator_.Reader();
  const pb::Job job = store.Job(record.id());
  for (pb::Contest& contest : store.Contests(record.id())) status.add_contests()->Swap(&contest);
  RETURN_IF_ERROR(store.status());
  if (job.problems().empty()) return BadInput("job {} has just been pruned", record.id());
  RETURN_IF_ERROR(CheckPublishable(job, record, publication));
  AddOnce(*version.mutable_jobs(), record.id());
  for (const std::string& pool : record.pools()) AddOnce(*version.mutable_pools(), pool);
  return RowsOf(job, status, /*with_skipped=*/true);
}

StatusOr<pb::Db> Library::Fetch(const pb::Grant& grant, const pb::DbRef& ref) const {
  RETURN_IF_ERROR(CheckDbName(ref.name()));
  ASSIGN_OR_RETURN(const pb::DbVersions known, Versions(grant, ref.name()));
  const uint32_t latest = known.versions().rbegin()->number();
  const uint32_t number = ref.number() == 0 ? latest : ref.number();
  std::optional<pb::Db> db;
  Store store = coordinator_.Reader();
  // An earlier version must not pass for the latest.
  if (ref.number() == 0) RETURN_IF_ERROR(CheckLatest(grant, store.DbVersions(ref.name())));
  if (std::ranges::count(known.versions(), number, &pb::DbVersion::number) > 0) {
    db = store.Db(ref.name(), number);
  }
  RETURN_IF_ERROR(store.status());
  if (db) return *std::move(db);
  return absl::NotFoundError(fmt::format(
      "there is no version {0}@{1}; the latest is {0}@{2}, and `winnow versions {0}` lists them",
      ref.name(), number, latest));
}

StatusOr<pb::DbVersions> Library::Versions(const pb::Grant& grant, const std::string& name) const {
  Store store = coordinator_.Reader();
  pb::DbVersions seen;
  std::set<std::string> names;
  for (pb::DbVersion& version : store.DbVersions()) {
    if (!Sees(grant, version)) continue;
    names.insert(version.name());
    if (name.empty() || version.name() == name) seen.add_versions()->Swap(&version);
  }
  RETURN_IF_ERROR(store.status());
  if (name.empty() || !seen.versions().empty()) return seen;
  const std::vector<std::string> others(names.begin(), names.end());
  return absl::NotFoundError(fmt::format("no DB is published as \"{}\"; {}", name,
                                         others.empty()
                                             ? "`winnow tune JOB --publish NAME` publishes one"
                                             : Suggestion(name, others)));
}

Status Library::CheckReads(const pb::Grant& grant, const pb::Job& job) const {
  if (job.options().db().empty()) return OkStatus();
  RETURN_IF_ERROR(CheckDbName(job.options().db()));
  return CheckLatest(grant, coordinator_.Reader().DbVersions(job.options().db()));
}

}  // namespace winnow
