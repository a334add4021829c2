#include "reports/candidate.h"

#include <algorithm>

#include "proto/convert.h"
#include "reports/config_text.h"
#include "reports/contest_space.h"
#include "reports/escape.h"

namespace winnow {
namespace {

bool Takes(Among among, pb::Outcome outcome) {
  if (among == Among::kAll || among == Among::kWithArtifacts) return true;
  return among == Among::kPassing ? outcome == pb::OK : IsFailing(outcome);
}

bool TakesAny(Among among, const pb::Tally& tally) {
  for (int i = 0; i < tally.outcomes_size(); ++i) {
    if (tally.outcomes(i) > 0 && Takes(among, static_cast<pb::Outcome>(i))) return true;
  }
  return false;
}

}  // namespace

bool Candidate::won() const {
  return !contest.ranking().places().empty() && contest.ranking().places(0).index() == index;
}

uint64_t Candidate::reused_from() const {
  const pb::Attempt* heat = StandingHeat(result);
  return heat == nullptr ? 0 : heat->reused_from();
}

std::string Candidate::Label() const {
  std::string text = ConfigText(config());
  if (text.empty()) return Printable(problem());
  return job.problems_size() == 1 ? text : fmt::format("[{}] {}", Printable(problem()), text);
}

std::string Candidate::Reproduce() const {
  // Escaping a command for display would change what it does.
  const std::string& given = failure().reproduce();
  if (!given.empty() && IsPrintable(given)) return given;
  return ReproduceCommand(job, contest.problem(), config());
}

bool HasArtifacts(const pb::Result& result) {
  return std::ranges::any_of(result.attempts(), &pb::Attempt::has_artifacts);
}

Status ForEachCandidate(const JobView& view, Among among,
                        const std::function<Status(const Candidate&)>& visit) {
  ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(view.job()));
  const bool few = among == Among::kFailing || among == Among::kWithArtifacts;
  const auto for_each = few ? &JobView::ForEachFailure : &JobView::ForEachResult;
  for (const pb::Contest& contest : view.status().contests()) {
    if (!TakesAny(among, contest.tally())) continue;
    ASSIGN_OR_RETURN(const Space space, SpaceOf(view, spaces[contest.problem()], contest));
    RETURN_IF_ERROR((view.*for_each)(contest, [&](Index index, const pb::Result& result) {
      const pb::Attempt* deciding = Deciding(result);
      if (deciding == nullptr || !Takes(among, OutcomeOf(*deciding))) return OkStatus();
      if (among == Among::kWithArtifacts && !HasArtifacts(result)) return OkStatus();
      return visit({view.job(), contest, space, index, result, *deciding});
    }));
  }
  return OkStatus();
}

}  // namespace winnow
