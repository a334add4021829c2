#pragma once

#include <functional>
#include <string>

#include "core/space.h"
#include "proto/outcome.h"
#include "reports/job_view.h"

namespace winnow {

// A candidate that has an outcome, with all that a report needs to describe it.
struct Candidate {
  const pb::Job& job;
  const pb::Contest& contest;
  const Space& space;
  Index index;
  const pb::Result& result;
  const pb::Attempt& deciding;

  const std::string& problem() const { return job.problems(contest.problem()).name(); }
  Bindings config() const { return space.ConfigAt(index); }
  pb::Outcome outcome() const { return OutcomeOf(deciding); }
  const pb::Failure& failure() const { return deciding.failure(); }
  bool timed() const { return outcome() == pb::OK && deciding.summary().count() > 0; }
  bool won() const;
  // The job that measured its heat, or 0 if this one did.
  uint64_t reused_from() const;
  // Printable: the config, after the problem if the job has several or the config is empty.
  std::string Label() const;
  // A printable shell command that runs it again: the backend's if it gave one, or else winnow's.
  std::string Reproduce() const;
};

// Whether the store holds what one of the attempts left behind.
bool HasArtifacts(const pb::Result& result);

enum class Among { kAll, kPassing, kFailing, kWithArtifacts };

// Streams the candidates of every contest, in order. It reads no contest whose tally has none.
Status ForEachCandidate(const JobView& view, Among among,
                        const std::function<Status(const Candidate&)>& visit);

}  // namespace winnow
