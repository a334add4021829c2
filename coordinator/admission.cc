#include "coordinator/admission.h"

#include <algorithm>
#include <functional>

#include "proto/convert.h"

namespace winnow {
namespace {

constexpr size_t kMaxNameBytes = 4096;
constexpr int kMaxProblems = 1'000'000;
constexpr int kMaxArchs = 256;
constexpr uint64_t kMaxNanoseconds = uint64_t{1} << 62;  // 146 years.

Status CheckOptions(const pb::Options& options) {
  if (options.shard() > options.shards() || (options.shard() == 0 && options.shards() != 0)) {
    return BadInput("there is no shard {} of {}", options.shard(), options.shards());
  }
  if (options.budget_ns() > kMaxNanoseconds || options.patience_ns() > kMaxNanoseconds) {
    return BadInput("the job's budget or deadline is over a century; leave it out instead");
  }
  const auto too_long = [](const std::string& arch) { return arch.size() > kMaxNameBytes; };
  if (options.archs_size() > kMaxArchs || std::ranges::any_of(options.archs(), too_long)) {
    return BadInput("name at most {} archs, such as gfx942", kMaxArchs);
  }
  return OkStatus();
}

Status CheckListed(const pb::Job& job) {
  const auto is_narrowed = [](const pb::Problem& problem) { return !problem.only().empty(); };
  const auto is_text = [](const pb::Parameter& parameter) {
    return !parameter.has_range() && !parameter.values().empty() && parameter.values(0).has_text();
  };
  if (job.kind() == pb::Job::TUNE && job.space().parameters_size() == 1 &&
      is_text(job.space().parameters(0)) && job.space().constraints().empty() &&
      std::ranges::none_of(job.problems(), is_narrowed)) {
    return OkStatus();
  }
  return BadInput("workers list this job's configs, so it can only be tuned, and only as a whole");
}

}  // namespace

Status CheckSubmission(const pb::Submission& submission) {
  const pb::Job& job = submission.job();
  if (std::max(job.name().size(), submission.submitter().size()) > kMaxNameBytes) {
    return BadInput("the job's name is over {} bytes; give a shorter --name", kMaxNameBytes);
  }
  if (!pb::Job::Kind_IsValid(job.kind())) {
    return BadInput("the coordinator does not know this kind of job; use one version of winnow");
  }
  if (job.problems().empty() || job.problems_size() > kMaxProblems) {
    return BadInput("a job has from 1 to {} problems, not {}", kMaxProblems, job.problems_size());
  }
  const double rate = job.tolerated_timeout_rate();
  if (!(rate >= 0 && rate <= 1)) return BadInput("a rate of timeouts is from 0 to 1");
  RETURN_IF_ERROR(CheckOptions(job.options()));
  for (const pb::Parameter& parameter : job.space().parameters()) {
    if (parameter.has_range() && parameter.range().step() == 0) {
      return BadInput("the range of the parameter '{}' has a step of 0", parameter.name());
    }
  }

  if (job.space().listed()) RETURN_IF_ERROR(CheckListed(job));

  ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(job));
  for (int i = 0; i < job.problems_size(); ++i) {
    const auto& only = job.problems(i).only();
    if (std::ranges::adjacent_find(only, std::greater_equal()) != only.end() ||
        (!only.empty() && *only.rbegin() >= spaces[i].size())) {
      return BadInput("problem {} lists configs that are out of order or not in its space", i + 1);
    }
  }
  return OkStatus();
}

bool HasKnownOutcomes(const pb::Entry& entry) {
  return std::ranges::all_of(entry.findings(), [](const pb::Entry::Finding& finding) {
    return std::ranges::all_of(finding.attempts(), [](const pb::Attempt& attempt) {
      return pb::Outcome_IsValid(attempt.failure().outcome());
    });
  });
}

}  // namespace winnow
