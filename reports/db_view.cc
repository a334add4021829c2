#include "reports/db_view.h"

#include <algorithm>
#include <map>

#include "db/rows.h"
#include "proto/config_list.h"
#include "proto/convert.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

Status OnlyWinners() {
  return BadInput("that format needs every candidate, and a DB holds only the winners");
}

// The config has those names, in any order.
std::vector<Value> ValuesOf(const BindingsProto& config, const std::vector<std::string>& names) {
  std::vector<Value> values;
  values.reserve(names.size());
  for (const std::string& name : names) {
    values.push_back(FromProto(std::ranges::find(config, name, &pb::Binding::name)->value()));
  }
  return values;
}

std::vector<std::string_view> ShapeOf(const pb::DbSource& source, const pb::DbRow& row) {
  std::vector<std::string_view> shape;
  for (const pb::Binding& parameter : row.config()) shape.push_back(parameter.name());
  std::ranges::sort(shape);
  shape.insert(shape.end(), {"", source.backend(), source.subject()});
  for (const pb::Binding& variable : row.variables()) shape.push_back(variable.name());
  return shape;
}

// By source. Where a file said little of the device, and the DB knows one class that fits, it is
// that one, so that a chip's rows stay together as tuned ones take the place of imported ones.
std::vector<const pb::DeviceClass*> KnownClasses(const pb::Db& db) {
  std::map<std::string, const pb::DeviceClass*> known;
  for (const pb::DbSource& source : db.sources()) {
    const pb::DeviceClass& own = source.device_class();
    if (!own.product().empty()) known.emplace(Name(own), &own);
  }
  std::vector<const pb::DeviceClass*> classes;
  for (const pb::DbSource& source : db.sources()) {
    std::vector<const pb::DeviceClass*> fitting;
    for (const auto& [name, other] : known) {
      if (MayBeSame(source.device_class(), *other)) fitting.push_back(other);
    }
    const bool vague = source.device_class().product().empty();
    classes.push_back(vague && fitting.size() == 1 ? fitting[0] : &source.device_class());
  }
  return classes;
}

}  // namespace

std::vector<std::unique_ptr<DbView>> DbView::Of(const pb::Db& db) {
  std::map<std::vector<std::string_view>, size_t> shapes;
  std::vector<std::vector<int>> groups;
  for (int at = 0; at < db.rows_size(); ++at) {
    const pb::DbRow& row = db.rows(at);
    if (!IsUsable(row)) continue;
    const auto [found, is_new] =
        shapes.try_emplace(ShapeOf(db.sources(row.source()), row), groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].push_back(at);
  }
  std::vector<std::unique_ptr<DbView>> views;
  views.reserve(groups.size());
  for (const std::vector<int>& rows : groups) views.emplace_back(new DbView(db, rows));
  return views;
}

DbView::DbView(const pb::Db& db, const std::vector<int>& rows) : db_(db) {
  std::vector<std::string> names;
  for (const pb::Binding& binding : db.rows(rows[0]).config()) names.push_back(binding.name());
  ConfigList configs;
  const std::vector<const pb::DeviceClass*> classes = KnownClasses(db);
  std::map<std::string, uint32_t> problems;
  for (const int at : rows) {
    const pb::DbRow& row = db.rows(at);
    const pb::DbSource& source = db.sources(row.source());
    pb::Problem problem;
    problem.set_name(row.problem());
    *problem.mutable_variables() = row.variables();
    const auto [found, is_new] = problems.try_emplace(problem.SerializeAsString(), problems.size());
    if (is_new) job_.add_problems()->Swap(&problem);

    pb::Contest& contest = *status_.add_contests();
    contest.set_id(at);
    contest.set_job(source.job());
    contest.set_problem(found->second);
    *contest.mutable_device_class() = *classes[row.source()];
    contest.set_environment(source.environment());
    contest.set_method(source.method());
    contest.set_phase(pb::Contest::DONE);
    contest.mutable_tally()->add_outcomes(1);
    contest.mutable_tally()->set_device_ns(row.device_ns());
    contest.set_ended_unix_ms(row.tuned_unix_ms());
    contest.set_partial(row.partial());
    *contest.mutable_ranking() = row.ranking();
    const Index winner = configs.Add(ValuesOf(row.config(), names));
    contest.mutable_ranking()->mutable_places(0)->set_index(winner);
    if (row.config_size() == 1 && row.config(0).value().has_text()) {
      // It may be from a listed space, whose exports look here.
      pb::Listing& listing = *contest.mutable_listing();
      (*listing.mutable_named())[winner] = row.config(0).value().text();
      listing.set_facts(row.facts());
      listing.set_unix_ms(row.tuned_unix_ms());
    }
    *contest.mutable_winner() = row.config();
    if (row.has_incumbent()) *contest.mutable_incumbent() = row.incumbent();
  }
  *job_.mutable_space() = configs.ToSpace(names);
  auto& contests = *status_.mutable_contests();
  std::stable_sort(
      contests.pointer_begin(), contests.pointer_end(),
      [](const pb::Contest* a, const pb::Contest* b) { return a->problem() < b->problem(); });

  const pb::Contest& latest = *std::ranges::max_element(contests, {}, [&](const pb::Contest& one) {
    return std::pair(!SourceOf(one).work().empty(), one.ended_unix_ms());
  });
  const pb::DbSource& newest = SourceOf(latest);
  job_.set_name(db.version().name());
  job_.set_backend(newest.backend());
  job_.set_subject(newest.subject());
  job_.set_work(newest.work());
  pb::JobRecord& record = *status_.mutable_record();
  record.set_id(newest.job());
  record.set_name(job_.name());
  record.set_state(pb::JobRecord::DONE);
  record.set_submitted_unix_ms(latest.ended_unix_ms());
  record.set_ended_unix_ms(latest.ended_unix_ms());
  status_.mutable_tally()->add_outcomes(rows.size());
}

Status DbView::ForEachResult(const pb::Contest& /*contest*/, const Visit& /*visit*/) const {
  return OnlyWinners();
}

StatusOr<pb::Result> DbView::ResultOf(const pb::Contest& /*contest*/, Index /*index*/) const {
  return OnlyWinners();
}

StatusOr<std::string> DbView::ArtifactsOf(const pb::Contest& /*contest*/, Index /*index*/) const {
  return OnlyWinners();
}

}  // namespace winnow
