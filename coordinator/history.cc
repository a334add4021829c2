#include "coordinator/history.h"

#include <algorithm>

#include "coordinator/listed_space.h"
#include "core/digest.h"
#include "proto/convert.h"
#include "proto/measurement_key.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr size_t kLookedAt = 200;
constexpr size_t kConsulted = 4;  // Of the latest, and as many again of the largest.

// Latest first. Runs of a single config must not crowd out the last whole one.
std::vector<pb::Contest> WorthConsulting(std::vector<pb::Contest> contests, uint64_t own_job) {
  const auto size = [](const pb::Contest& contest) { return Total(contest.tally()); };
  std::erase_if(contests,
                [&](const pb::Contest& one) { return one.job() == own_job || size(one) == 0; });
  if (contests.size() <= 2 * kConsulted) return contests;
  std::ranges::stable_sort(contests.begin() + kConsulted, contests.end(), std::greater(), size);
  contests.resize(2 * kConsulted);
  std::ranges::sort(contests, std::greater(), &pb::Contest::job);
  return contests;
}

// The attempt that a later job might reuse, or null.
const pb::Attempt* Reusable(const pb::Result& result) {
  const pb::Attempt* attempt = Deciding(result);
  return attempt != nullptr && OutcomeOf(*attempt) == pb::OK ? StandingHeat(result) : attempt;
}

}  // namespace

uint64_t LineageOf(const pb::Job& job, const pb::Contest& contest) {
  // A job's only problem is named after the job, which a user may rename at will.
  const pb::Problem& problem = job.problems(contest.problem());
  Digest digest;
  digest.Add(job.kind()).Add(job.backend()).Add(job.subject()).Add(Name(contest.device_class()));
  // What one pool has measured must not decide the jobs of another.
  for (const std::string& pool : job.options().pools()) digest.Add(pool);
  if (job.kind() == pb::Job::BENCH) digest.Add(problem.name());
  return digest.Add(ToString(FromProto(problem.variables()))).Short();
}

History::History(Store& store, const pb::Job& job, const pb::Contest& contest, Space space)
    : store_(store), options_(job.options()), space_(std::move(space)) {
  if (job.kind() != pb::Job::TUNE || options_.fresh()) return;
  if (job.space().listed() && !contest.has_listing()) return;
  ListedSpaces listed;
  for (pb::Contest& other :
       WorthConsulting(store.Lineage(LineageOf(job, contest), kLookedAt), contest.job())) {
    // Indices are only turned into values and back, which needs no problem and no constraint.
    pb::Job other_job = store.Outline(other.job());
    other_job.add_problems();
    other_job.mutable_space()->clear_constraints();
    if (!store.status().ok()) return;
    StatusOr<Space> other_space =
        other.has_listing() ? listed.Of(store, other_job, other.listing()) : SpaceOf(other_job, 0);
    if (other_space.ok()) earlier_.push_back({std::move(other), *std::move(other_space)});
  }
}

std::vector<Index> History::Favourites() const {
  std::vector<Index> favourites;
  for (const Earlier& earlier : earlier_) {
    for (const pb::Ranking::Place& place : earlier.contest.ranking().places()) {
      const std::optional<Index> index = space_.IndexOf(earlier.space.ConfigAt(place.index()));
      if (index) favourites.push_back(*index);
    }
    if (!favourites.empty()) break;
  }
  return favourites;
}

void History::AddPriors(Index index, pb::Lease& lease) const {
  if (earlier_.empty()) return;
  const Bindings config = space_.ConfigAt(index);
  std::vector<uint64_t> settled = {0};  // Keys on which a later job has had the last word.
  for (const Earlier& earlier : earlier_) {
    const std::optional<Index> there = earlier.space.IndexOf(config);
    if (!there) continue;
    const pb::Result result = store_.Result(earlier.contest.id(), *there);
    const pb::Attempt* attempt = Reusable(result);
    if (attempt == nullptr || std::ranges::count(settled, attempt->key()) != 0) continue;
    const bool serves = Serves(*attempt);
    if (serves || attempt->has_failure()) settled.push_back(attempt->key());
    if (!serves) continue;

    pb::Lease::Prior& prior = *lease.add_priors();
    prior.set_index(index);
    pb::Attempt& reused = *prior.mutable_attempt() = *attempt;
    reused.set_purpose(pb::Attempt::HEAT);
    if (reused.reused_from() == 0) reused.set_reused_from(earlier.contest.job());
    if (!options_.full_measurements()) reused.clear_samples();
    reused.clear_has_artifacts();
    reused.clear_stale();
  }
}

void History::NoteStaleness(Index index, pb::Result& result, pb::Contest& contest) const {
  if (earlier_.empty() || result.attempts_size() != 1) return;
  pb::Attempt& heat = *result.mutable_attempts(0);
  if (heat.reused_from() != 0) return;
  heat.set_stale(Staleness(index, heat, contest));
  if (heat.stale() == 0) return;
  store_.Put(contest.id(), index, result);
  contest.mutable_stale()->Resize(pb::Staleness_ARRAYSIZE, 0);
  for (int why = 0; why < pb::Staleness_ARRAYSIZE; ++why) {
    contest.set_stale(why, contest.stale(why) + (heat.stale() >> why & 1));
  }
}

uint32_t History::Staleness(Index index, const pb::Attempt& heat,
                            const pb::Contest& contest) const {
  const Bindings config = space_.ConfigAt(index);
  for (const Earlier& earlier : earlier_) {
    const std::optional<Index> there = earlier.space.IndexOf(config);
    if (!there) continue;
    const pb::Result result = store_.Result(earlier.contest.id(), *there);
    const pb::Attempt* attempt = Reusable(result);
    if (attempt == nullptr) continue;
    if (IsFailing(OutcomeOf(*attempt))) return 1U << pb::STALE_FAILURE;
    if (attempt->key() == 0 || heat.key() == 0) return 0;
    if (attempt->key() == heat.key()) return 1U << pb::STALE_THOROUGHNESS;
    uint32_t fields = DifferingFields(attempt->key(), heat.key());
    if (earlier.contest.method() != contest.method()) fields |= 1U << pb::STALE_METHOD;
    return fields != 0 ? fields : 1U << pb::STALE_OTHERWISE;
  }
  return 0;
}

bool History::Serves(const pb::Attempt& attempt) const {
  // Any other failure, even a check's, may be the machine's doing, and is tried again.
  if (attempt.has_failure()) return OutcomeOf(attempt) == pb::INAPPLICABLE;
  if (options_.no_early_stop() && attempt.stopped_early()) return false;
  return !options_.full_measurements() || !attempt.samples().empty();
}

}  // namespace winnow
