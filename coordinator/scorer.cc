#include "coordinator/scorer.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "coordinator/history.h"
#include "core/digest.h"
#include "core/gate.h"
#include "db/bench.h"
#include "proto/measurement.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr int kNightsKept = 30;
constexpr size_t kOutputKept = 2000;

const pb::Bench& BenchOf(JobAccount& account) {
  if (!account.bench) {
    auto bench = std::make_shared<pb::Bench>();
    bench->ParseFromString(account.job.work());
    account.bench = std::move(bench);
  }
  return *account.bench;
}

pb::Scorecard ScorecardOf(const pb::Contest& contest) {
  pb::Scorecard card;
  card.ParseFromString(contest.scorecard());
  return card;
}

using Suits = std::function<bool(const pb::Contest&, const pb::JobRecord&)>;

// The latest contest in the lineage that `suits`, for a job like `heir` to build on. Anybody in a
// pool can run a bench, so a stranger's counts only if no publisher and not the submitter has one.
std::optional<pb::Contest> Latest(Store& store, uint64_t lineage, const pb::JobRecord& heir,
                                  const Suits& suits) {
  std::optional<pb::Contest> strangers;
  for (const size_t most : {size_t{3}, SIZE_MAX}) {
    for (pb::Contest& other : store.Lineage(lineage, most)) {
      const std::optional<pb::JobStatus> status = store.JobStatus(other.job());
      if (other.job() == heir.id() || !status || !suits(other, status->record())) continue;
      const pb::JobRecord& record = status->record();
      if (record.may_publish() || record.submitter() == heir.submitter()) return std::move(other);
      if (!strangers) strangers = std::move(other);
    }
  }
  return strangers;
}

std::optional<pb::Contest> NightBefore(Store& store, const pb::Job& job, const pb::JobRecord& heir,
                                       const pb::Contest& contest) {
  return Latest(store, LineageOf(job, contest), heir,
                [&](const pb::Contest& other, const pb::JobRecord&) {
                  return other.method() == contest.method() && ScorecardOf(other).recorded();
                });
}

Normal NormalOf(const pb::Score& score) {
  Normal normal{.best_ns = ToNanoseconds(score.best_ps()), .wander = score.wander()};
  for (const uint64_t ps : score.normal_ps()) normal.times_ns.push_back(ToNanoseconds(ps));
  for (const uint64_t ps : score.control_ps()) normal.controls_ns.push_back(ToNanoseconds(ps));
  return normal;
}

void SetNormal(const Normal& normal, pb::Score& score) {
  score.clear_normal_ps();
  score.clear_control_ps();
  for (const double ns : normal.times_ns) score.add_normal_ps(ToPicoseconds(ns));
  for (const double ns : normal.controls_ns) score.add_control_ps(ToPicoseconds(ns));
  score.set_best_ps(ToPicoseconds(normal.best_ns));
  score.set_wander(static_cast<float>(normal.wander));
}

std::vector<Summary> FinalsOf(const pb::Score& score) {
  std::vector<Summary> finals;
  finals.reserve(score.measurements_size());
  for (const pb::Summary& stored : score.measurements()) {
    Summary& summary = finals.emplace_back(FromProto(stored));
    summary.median = std::max(summary.median, ToNanoseconds(1));  // Zero has no ratio to another.
  }
  return finals;
}

// The times of the first baseline that was in every final, if there is one.
std::vector<double> ControlOf(const pb::Bench& bench, const pb::Scorecard& card) {
  std::vector<double> times_ns;
  for (int index = 0; index < bench.contenders_size() && times_ns.empty(); ++index) {
    if (bench.contenders(index).role() != pb::Contender::BASELINE) continue;
    if (std::cmp_not_equal(card.scores(index).measurements_size(), card.finals())) continue;
    for (const Summary& final : FinalsOf(card.scores(index))) times_ns.push_back(final.median);
  }
  return times_ns;
}

pb::Score::Verdict ToProto(Judgement::Verdict verdict, bool accept) {
  switch (verdict) {
    case Judgement::Verdict::kNew:
      return pb::Score::NEW;
    case Judgement::Verdict::kSteady:
      return pb::Score::STEADY;
    case Judgement::Verdict::kFaster:
      return pb::Score::FASTER;
    case Judgement::Verdict::kCleared:
      return pb::Score::CLEARED;
    case Judgement::Verdict::kSlower:
      break;
  }
  return accept ? pb::Score::ACCEPTED : pb::Score::SLOWER;
}

void Inherit(const pb::Score& earlier, pb::Score& score) {
  *score.mutable_nights() = earlier.nights();
  SetNormal(NormalOf(earlier), score);
}

// Adds tonight to a score that has measurements and its history. False if it needs another.
bool Judge(const pb::Bench& bench, bool baseline, std::span<const double> controls_ns,
           const pb::JobRecord& job, pb::Score& score) {
  const std::vector<Summary> tonight = FinalsOf(score);
  if (baseline || controls_ns.size() != tonight.size()) controls_ns = {};
  const Normal before = NormalOf(score);
  const Judgement judgement = JudgeNight(
      before, tonight, bench.threshold() > 0 ? bench.threshold() : kDefaultRegressionThreshold,
      controls_ns);
  const bool accept = baseline || bench.accept();
  score.set_verdict(ToProto(judgement.verdict, accept));
  score.set_standing(judgement.typical);
  score.set_usual_ps(ToPicoseconds(judgement.usual_ns));
  score.set_limit(judgement.limit);

  SetNormal(NormalAfter(before, judgement, accept), score);
  if (score.nights_size() >= kNightsKept) score.mutable_nights()->DeleteSubrange(0, 1);
  pb::Score::Night& night = *score.add_nights();
  night.set_job(job.id());
  night.set_unix_s(job.submitted_unix_ms() / 1000);
  night.set_time_ps(ToPicoseconds(judgement.time_ns));
  night.set_verdict(score.verdict());
  return baseline || judgement.settled;
}

pb::Failure Brief(pb::Failure failure) {
  std::string& output = *failure.mutable_output();
  if (output.size() > kOutputKept) output.erase(0, output.size() - kOutputKept);
  return failure;
}

}  // namespace

void NoteLostProblems(Store& store, JobAccount& account, pb::Contest& first) {
  const pb::Bench& bench = BenchOf(account);
  if (bench.narrowed()) return;
  const pb::Job& job = account.job;
  Digest digest;
  digest.Add(job.subject()).Add(Name(first.device_class()));
  for (const std::string& pool : job.options().pools()) digest.Add(pool);
  const uint64_t series = digest.Short();

  const auto earlier = Latest(store, series, account.status.record(),
                              [](const pb::Contest&, const pb::JobRecord& record) {
                                return record.state() == pb::JobRecord::DONE;
                              });
  if (earlier) {
    absl::flat_hash_set<std::string> names;
    for (const pb::Problem& problem : job.problems()) names.insert(problem.name());
    pb::Scorecard card;
    const pb::Job before = store.Job(earlier->job());
    for (const pb::Problem& problem : before.problems()) {
      if (!names.contains(problem.name())) card.add_lost(problem.name());
    }
    first.set_scorecard(card.SerializeAsString());
  }
  if (!bench.unrecorded()) store.Add(first, series);
}

bool HoldsHistory(Store& store, const pb::JobRecord& record) {
  const pb::Job job = store.Job(record.id());
  if (job.kind() != pb::Job::BENCH) return false;
  pb::JobRecord next = record;
  next.clear_id();
  return std::ranges::any_of(store.Contests(record.id()), [&](const pb::Contest& contest) {
    const std::optional<pb::Contest> latest = NightBefore(store, job, next, contest);
    return latest && latest->id() == contest.id();
  });
}

void AddMeasurements(const pb::Ranking& ranking, pb::Contest& contest) {
  pb::Scorecard card = ScorecardOf(contest);
  card.set_finals(card.finals() + 1);
  for (const pb::Ranking::Place& place : ranking.places()) {
    if (place.index() >= kMostContenders) continue;
    while (std::cmp_less_equal(card.scores_size(), place.index())) card.add_scores();
    pb::Score& score = *card.mutable_scores(static_cast<int>(place.index()));
    *score.add_measurements() = place.summary();
    score.set_verified(place.verified());
    *score.mutable_counters() = place.counters();
  }
  contest.set_scorecard(card.SerializeAsString());
}

void ForgetMeasurements(pb::Contest& contest) {
  if (contest.scorecard().empty()) return;
  pb::Scorecard card;
  *card.mutable_lost() = ScorecardOf(contest).lost();
  contest.set_scorecard(card.SerializeAsString());
}

std::vector<Index> NextFinalOfBench(Store& store, JobAccount& account, pb::Contest& contest) {
  const pb::Bench& bench = BenchOf(account);
  pb::Scorecard card = ScorecardOf(contest);
  while (card.scores_size() < bench.contenders_size()) card.add_scores();
  std::vector<Index> standing;
  for (int index = 0; index < bench.contenders_size(); ++index) {
    pb::Score& score = *card.mutable_scores(index);
    score.set_contender(bench.contenders(index).name());
    const pb::Result result = store.Result(contest.id(), index);
    const pb::Attempt* deciding = Deciding(result);
    if (deciding != nullptr && !deciding->has_failure()) {
      standing.push_back(index);
      continue;
    }
    score.clear_measurements();
    if (deciding != nullptr) *score.mutable_failure() = Brief(deciding->failure());
  }
  if (card.finals() == 0 && !standing.empty()) return standing;

  const pb::Scorecard earlier = ScorecardOf(
      NightBefore(store, account.job, account.status.record(), contest).value_or(pb::Contest()));
  for (const pb::Score& before : earlier.scores()) {
    const auto own =
        std::ranges::find(*card.mutable_scores(), before.contender(), &pb::Score::contender);
    pb::Score& score = own != card.mutable_scores()->end() ? *own : *card.add_scores();
    score.set_contender(before.contender());
    Inherit(before, score);
  }
  const std::vector<double> controls_ns = ControlOf(bench, card);
  bool decided = true;
  for (const Index index : standing) {
    pb::Score& score = *card.mutable_scores(static_cast<int>(index));
    const bool baseline =
        bench.contenders(static_cast<int>(index)).role() == pb::Contender::BASELINE;
    decided &= !score.measurements().empty() &&
               Judge(bench, baseline, controls_ns, account.status.record(), score);
  }
  // A contender that never gives a time must not hold it up.
  if (!decided && card.finals() < kMostFinalsOfANight) return standing;
  card.set_settled(true);
  card.set_recorded(!bench.unrecorded());
  contest.set_scorecard(card.SerializeAsString());
  return {};
}

}  // namespace winnow
