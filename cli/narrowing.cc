#include "cli/narrowing.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <map>
#include <set>

#include "proto/convert.h"
#include "proto/outcome.h"
#include "reports/config_text.h"

namespace winnow {

Status NarrowTo(const std::string& problem, const std::string& config, pb::Job& job) {
  if (problem.empty() && config.empty()) return OkStatus();
  ASSIGN_OR_RETURN(const size_t position, FindProblem(job, problem));
  const pb::Problem kept = job.problems(position);
  job.clear_problems();
  *job.add_problems() = kept;
  if (config.empty()) return OkStatus();
  if (job.space().listed()) {
    job.mutable_space()->clear_listed();
    *job.mutable_space()->mutable_parameters(0)->mutable_values(0) =
        ToProto(ListedConfig(job, config).front().value);
    return OkStatus();
  }
  ASSIGN_OR_RETURN(const Index index, FindConfig(job, 0, config));
  ASSIGN_OR_RETURN(const Space space, SpaceOf(job, 0));
  ASSIGN_OR_RETURN(const bool allowed, space.Allows(index));
  if (!allowed) return BadInput("the job's constraints exclude {}; choose another config", config);
  job.mutable_problems(0)->clear_only();
  job.mutable_problems(0)->add_only(index);
  return OkStatus();
}

Status NarrowToShard(const std::string& shard, pb::Options& options) {
  constexpr uint32_t kMaxShards = 100'000;
  const std::pair<std::string, std::string> parts = absl::StrSplit(shard, absl::MaxSplits('/', 1));
  uint32_t number = 0;
  uint32_t count = 0;
  if (!absl::SimpleAtoi(parts.first, &number) || !absl::SimpleAtoi(parts.second, &count) ||
      number < 1 || number > count || count > kMaxShards) {
    return BadInput("--shard {}: write I/N, such as 1/4, with I from 1 to N and N at most {}",
                    shard, kMaxShards);
  }
  options.set_shard(number);
  options.set_shards(count);
  return OkStatus();
}

Status NarrowToFailures(const JobView& earlier, pb::Job& job) {
  ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(job));
  ASSIGN_OR_RETURN(const std::vector<Space> earlier_spaces, SpacesOf(earlier.job()));
  std::map<std::string, size_t> positions;
  for (const pb::Problem& problem : job.problems())
    positions.emplace(problem.name(), positions.size());
  std::map<size_t, std::set<Index>> failures;
  for (const pb::Contest& contest : earlier.status().contests()) {
    const auto problem = positions.find(earlier.job().problems(contest.problem()).name());
    if (problem == positions.end()) continue;
    const Space& space = spaces[problem->second];
    RETURN_IF_ERROR(earlier.ForEachFailure(contest, [&](Index failed, const pb::Result& result) {
      if (!IsFailing(OutcomeOf(*Deciding(result)))) return OkStatus();
      const auto index = space.IndexOf(earlier_spaces[contest.problem()].ConfigAt(failed));
      if (index && space.Allows(*index).value_or(false)) failures[problem->second].insert(*index);
      return OkStatus();
    }));
  }
  if (failures.empty()) {
    return BadInput("none of this job's cases failed in job {}; leave out --failed-in",
                    earlier.status().record().id());
  }
  google::protobuf::RepeatedPtrField<pb::Problem> kept;
  for (const auto& [position, indices] : failures) {
    pb::Problem& problem = *kept.Add() = job.problems(position);
    problem.mutable_only()->Assign(indices.begin(), indices.end());
  }
  job.mutable_problems()->Swap(&kept);
  return OkStatus();
}

}  // namespace winnow
