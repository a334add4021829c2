#include "reports/failure_line.h"

#include "reports/candidate.h"
#include "reports/escape.h"
#include "reports/signature.h"
#include "reports/wording.h"

namespace winnow {

std::string FailureLine(const pb::Job& job, size_t problem, const Space& space, Index index,
                        const pb::Result& result) {
  const pb::Attempt* deciding = Deciding(result);
  if (deciding == nullptr || !IsFailing(OutcomeOf(*deciding))) return "";
  pb::Contest contest;
  contest.set_problem(problem);
  const Candidate candidate{job, contest, space, index, result, *deciding};
  std::string text = fmt::format("FAIL {}: {}\n", candidate.Label(),
                                 FailureText(candidate.failure(), IsFlaky(result)));
  if (const std::string_view line = TellingLine(candidate.failure()); !line.empty()) {
    text += "  | " + Clipped(line, 200) + "\n";
  }
  if (const std::string command = candidate.Reproduce(); !command.empty()) {
    text += "  reproduce: " + command + "\n";
  }
  return text;
}

}  // namespace winnow
