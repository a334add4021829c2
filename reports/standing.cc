#include "reports/standing.h"

#include <algorithm>
#include <array>

#include "db/rows.h"
#include "proto/convert.h"
#include "proto/listing.h"
#include "proto/measurement.h"
#include "proto/outcome.h"
#include "reports/evidence.h"

namespace winnow {
namespace {

void AddPlace(const pb::Contest& contest, const pb::Ranking::Place& place, const Space& space,
              Json& json) {
  json.Key("config").Object(NamedConfig(space, contest, place.index()));
  AddTiming(place.summary(), json);
  json.Key("verified").Flag(place.verified());
}

void AddWinner(const pb::Contest& contest, const Space& space, Json& json) {
  const pb::Ranking& ranking = contest.ranking();
  json.Object();
  AddPlace(contest, ranking.places(0), space, json);
  json.Key("tie").Flag(IsTie(ranking)).Key("partial").Flag(contest.partial());
  if (ranking.places_size() > 1) {
    json.Key("margin").Real(ranking.margin());
    json.Key("margin_interval").Reals(std::array{ranking.margin_low(), ranking.margin_high()});
    json.Key("runner_up").Object();
    AddPlace(contest, ranking.places(1), space, json);
    json.EndObject();
  } else {
    json.Key("margin").Null().Key("margin_interval").Null().Key("runner_up").Null();
  }
  json.EndObject();
}

}  // namespace

EveryContest::EveryContest(const pb::Job& job, const pb::JobStatus& status)
    : vector(status.contests().begin(), status.contests().end()) {
  // Once a listed job has reached a device, the problems without a contest are not for it.
  if (job.space().listed() && (!empty() || status.record().state() == pb::JobRecord::DONE)) return;
  std::vector<bool> reached(job.problems_size());
  for (const pb::Contest& contest : *this) reached[contest.problem()] = true;
  for (size_t problem = 0; problem < reached.size(); ++problem) {
    if (reached[problem]) continue;
    blanks_.emplace_back().set_problem(problem);
    emplace_back(blanks_.back());
  }
  std::ranges::stable_sort(*this, {}, &pb::Contest::problem);
}

bool HasSeveralDeviceClasses(const pb::JobStatus& status) {
  return std::ranges::any_of(status.contests(), [&](const pb::Contest& contest) {
    return ClassKey(contest.device_class()) != ClassKey(status.contests(0).device_class());
  });
}

const pb::Ranking::Place* WinnerOf(const pb::Contest& contest) {
  return contest.ranking().places().empty() ? nullptr : &contest.ranking().places(0);
}

bool IsTie(const pb::Ranking& ranking) {
  return std::ranges::any_of(ranking.places(), &pb::Ranking::Place::tied);
}

double Spread(const Summary& summary) {
  return summary.median > 0 ? summary.deviation / summary.median : 0;
}

void AddTiming(const pb::Summary& stored, Json& json) {
  const Summary summary = FromProto(stored);
  json.Key("time_ns").Real(summary.median).Key("samples").Count(summary.count);
  json.Key("spread").Real(Spread(summary));
  json.Key("summary").Object();
  json.Key("min_ns").Real(summary.min).Key("median_ns").Real(summary.median);
  json.Key("mean_ns").Real(summary.mean).Key("max_ns").Real(summary.max);
  json.Key("deviation_ns").Real(summary.deviation).EndObject();
}

void AddStanding(const pb::Job& job, const pb::Contest& contest, const Space& space, Json& json) {
  AddStandingMembers(job, contest, space, json.Object());
  json.EndObject();
}

void AddStandingMembers(const pb::Job& job, const pb::Contest& contest, const Space& space,
                        Json& json) {
  const pb::Problem& problem = job.problems(contest.problem());
  json.Key("problem").Text(problem.name());
  json.Key("variables").Object(FromProto(problem.variables()));
  json.Key("device_class").Text(Name(contest.device_class()));
  json.Key("arch").Text(contest.device_class().arch());
  json.Key("product").Text(contest.device_class().product());
  json.Key("compute_units").Count(contest.device_class().compute_units());
  json.Key("chiplets").Count(contest.device_class().chiplets());
  json.Key("method").Text(contest.method()).Key("environment").Text(contest.environment());
  if (contest.ended_unix_ms() != 0) json.Key("tuned").Text(DateText(contest.ended_unix_ms()));
  json.Key("winner");
  if (WinnerOf(contest) == nullptr) {
    json.Null();
  } else {
    AddWinner(contest, space, json);
  }
  AddIncumbent(contest, json);
  json.Key("disqualified").Array();
  for (const Index index : contest.disqualified()) json.Object(NamedConfig(space, contest, index));
  json.EndArray();
}

}  // namespace winnow
