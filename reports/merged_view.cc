#include "reports/merged_view.h"

#include <algorithm>
#include <map>
#include <queue>

#include "core/shard.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

pb::Result& Renumbered(pb::Result& result, uint32_t first_card) {
  for (pb::Attempt& attempt : *result.mutable_attempts())
    attempt.set_card(attempt.card() + first_card);
  return result;
}

}  // namespace

MergedView::MergedView(pb::Job job, std::vector<ShardReader> shards)
    : job_(std::move(job)), shards_(std::move(shards)) {
  job_.mutable_options()->clear_shard();
  job_.mutable_options()->clear_shards();
  pb::JobRecord& record = *status_.mutable_record();
  record = shards_[0].status().record();
  record.clear_id();

  std::map<std::pair<uint32_t, std::string>, std::vector<Part>> by_key;
  for (size_t shard = 0; shard < shards_.size(); ++shard) {
    const pb::JobStatus& status = shards_[shard].status();
    // Shards run side by side.
    record.set_wall_ns(std::max(record.wall_ns(), status.record().wall_ns()));
    status_.set_expected(status_.expected() + status.expected());
    for (int at = 0; at < status.contests_size(); ++at) {
      const pb::Contest& contest = status.contests(at);
      by_key[{contest.problem(), Name(contest.device_class())}].push_back({shard, at});
    }
  }
  for (auto& [key, parts] : by_key) {
    pb::Contest& merged = *status_.add_contests();
    merged.set_id(parts_.size());
    merged.set_problem(key.first);
    merged.set_phase(pb::Contest::DONE);
    for (Part& part : parts) {
      const pb::Contest& contest = shards_[part.shard].status().contests(part.contest);
      *merged.mutable_device_class() = contest.device_class();
      part.first_card = merged.cards_size();
      merged.mutable_cards()->MergeFrom(contest.cards());
      Merge(contest.tally(), *merged.mutable_tally());
    }
    Merge(merged.tally(), *status_.mutable_tally());
    parts_.push_back(std::move(parts));
  }
}

Status MergedView::ForEachResult(const pb::Contest& contest, const Visit& visit) const {
  const std::vector<Part>& parts = parts_.at(contest.id());
  std::vector<ShardReader::Cursor> cursors;
  using Head = std::pair<Index, size_t>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  for (const Part& part : parts) {
    ASSIGN_OR_RETURN(ShardReader::Cursor cursor, Seek(part, 0));
    if (!cursor.done()) heads.emplace(cursor.index(), cursors.size());
    cursors.push_back(std::move(cursor));
  }
  while (!heads.empty()) {
    const auto [index, at] = heads.top();
    heads.pop();
    ShardReader::Cursor& cursor = cursors[at];
    RETURN_IF_ERROR(visit(index, Renumbered(cursor.result(), parts[at].first_card)));
    RETURN_IF_ERROR(At(shards_[parts[at].shard].path().native(), cursor.Next()));
    if (!cursor.done()) heads.emplace(cursor.index(), at);
  }
  return OkStatus();
}

StatusOr<pb::Result> MergedView::ResultOf(const pb::Contest& contest, Index index) const {
  const Part* part = PartWith(contest, index);
  if (part == nullptr) return pb::Result();
  ASSIGN_OR_RETURN(ShardReader::Cursor cursor, Seek(*part, index));
  if (cursor.done() || cursor.index() != index) return pb::Result();
  return Renumbered(cursor.result(), part->first_card);
}

StatusOr<std::string> MergedView::ArtifactsOf(const pb::Contest& contest, Index index) const {
  if (const Part* part = PartWith(contest, index)) {
    ASSIGN_OR_RETURN(const ShardReader::Cursor cursor, Seek(*part, index));
    if (!cursor.done() && cursor.index() == index) {
      ASSIGN_OR_RETURN(std::string archive, cursor.Artifacts());
      if (!archive.empty()) return archive;
    }
  }
  return absl::NotFoundError("the case has no artifacts");
}

StatusOr<ShardReader::Cursor> MergedView::Seek(const Part& part, Index from) const {
  const ShardReader& shard = shards_[part.shard];
  StatusOr<ShardReader::Cursor> cursor = ShardReader::Cursor::Seek(shard, part.contest, from);
  RETURN_IF_ERROR(At(shard.path().native(), cursor.status()));
  return cursor;
}

const MergedView::Part* MergedView::PartWith(const pb::Contest& contest, Index index) const {
  for (const Part& part : parts_.at(contest.id())) {
    if (InShard(index, part.shard + 1, shards_.size())) return &part;
  }
  return nullptr;
}

}  // namespace winnow
