#include "coordinator/incumbents.h"

#include <set>

#include "coordinator/history.h"
#include "db/rows.h"
#include "proto/convert.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr size_t kLookedAt[] = {3, 200};  // Nearly always, the first few will do.

std::optional<pb::Incumbent> FromLastJob(Store& store, const pb::Job& job,
                                         const pb::Contest& contest) {
  for (const size_t most : kLookedAt) {
    for (const pb::Contest& earlier : store.Lineage(LineageOf(job, contest), most)) {
      // A config that ran alone has won nothing.
      if (earlier.job() == contest.job() || earlier.winner().empty() ||
          Total(earlier.tally()) < 2) {
        continue;
      }
      pb::Incumbent incumbent;
      *incumbent.mutable_config() = earlier.winner();
      incumbent.set_job(earlier.job());
      return incumbent;
    }
  }
  return std::nullopt;
}

pb::Db OwnRows(Store& store, const pb::Job& job) {
  pb::Db whole = store.Db(job.options().db(), 0).value_or(pb::Db());
  std::set<std::string_view> names;
  for (const pb::Problem& problem : job.problems()) names.insert(problem.name());
  pb::Db own;
  own.mutable_version()->Swap(whole.mutable_version());
  own.mutable_sources()->Swap(whole.mutable_sources());
  for (pb::DbRow& row : *whole.mutable_rows()) {
    if (names.contains(row.problem())) own.add_rows()->Swap(&row);
  }
  return own;
}

}  // namespace

struct Incumbents::Published {
  explicit Published(pb::Db rows) : db(std::move(rows)) {}

  const pb::Db db;
  const RowIndex index{db};
};

Incumbents::Incumbents() = default;
Incumbents::~Incumbents() = default;

std::optional<Index> Incumbents::Seat(Store& store, const pb::Job& job, const Space& space,
                                      pb::Contest& contest) {
  // One config that was asked for by name is all that should run.
  if (job.problems(contest.problem()).only_size() == 1) return std::nullopt;
  if (!contest.has_incumbent()) {
    std::optional<pb::Incumbent> found = FromDb(store, job, contest);
    if (!found) found = FromLastJob(store, job, contest);
    if (!found) return std::nullopt;
    *contest.mutable_incumbent() = *std::move(found);
  }
  pb::Incumbent& incumbent = *contest.mutable_incumbent();
  incumbent.clear_index();
  const std::optional<Index> index = space.IndexOf(FromProto(incumbent.config()));
  if (!index || !space.Allows(*index).value_or(false)) return std::nullopt;
  incumbent.set_index(*index);
  return index;
}

std::optional<pb::Incumbent> Incumbents::FromDb(Store& store, const pb::Job& job,
                                                const pb::Contest& contest) {
  if (job.options().db().empty()) return std::nullopt;
  if (!published_) published_ = std::make_unique<Published>(OwnRows(store, job));
  const pb::DbRow* row = published_->index.Find(
      DbSubjectOf(job), job.problems(contest.problem()).name(), contest.device_class());
  if (row == nullptr || row->config().empty()) return std::nullopt;
  pb::Incumbent incumbent;
  *incumbent.mutable_config() = row->config();
  incumbent.set_db(published_->db.version().name());
  incumbent.set_version(published_->db.version().number());
  return incumbent;
}

}  // namespace winnow
