#include "reports/failure_groups.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/escape.h"
#include "reports/pace.h"
#include "reports/signature.h"
#include "reports/traits.h"
#include "reports/wording.h"

namespace winnow {
namespace {

constexpr size_t kMaxSignatures = 2000;
constexpr size_t kMaxShown = 10;

struct Gathered {
  pb::FailureGroup group;
  Traits traits;
};

pb::FailureGroup GroupLike(const Candidate& candidate) {
  pb::FailureGroup group;
  group.set_outcome(candidate.outcome());
  group.set_flaky(IsFlaky(candidate.result));
  group.set_what(FailureText(candidate.failure(), group.flaky()));
  group.set_telling_line(Clipped(TellingLine(candidate.failure()), 200));
  group.set_example(candidate.Label());
  group.set_reproduce(candidate.Reproduce());
  group.set_output(std::string(LastBytes(candidate.failure().output(), 4000)));
  return group;
}

Status Explain(const JobView& view, const Axes& axes, std::vector<Gathered>& gathered) {
  bool any_shares = false;
  for (Gathered& one : gathered) any_shares |= one.traits.EndFailures(axes);
  if (!any_shares) return OkStatus();
  RETURN_IF_ERROR(ForEachCandidate(view, Among::kPassing, [&](const Candidate& candidate) {
    const std::vector<uint32_t> point = axes.PointOf(candidate);
    for (Gathered& one : gathered) one.traits.AddPass(point);
    return OkStatus();
  }));
  for (auto& [group, traits] : gathered) traits.Explain(axes, group);
  return OkStatus();
}

}  // namespace

StatusOr<pb::FailureGroups> JobView::Failures() const { return GroupFailures(*this); }

StatusOr<pb::FailureGroups> GroupFailures(const JobView& view, std::optional<uint64_t> most) {
  pb::FailureGroups groups;
  if (Failed(view.status().tally()) == 0) return groups;
  std::optional<Axes> axes;
  std::vector<Gathered> gathered;
  absl::flat_hash_map<std::string, size_t> by_signature;
  uint64_t seen = 0;
  const Status read = ForEachCandidate(view, Among::kFailing, [&](const Candidate& candidate) {
    if (seen == most) return absl::OutOfRangeError("");
    ++seen;
    if (!axes && !most) axes.emplace(view, candidate.space);
    const std::string signature = Signature(candidate.failure(), candidate.config()) +
                                  (IsFlaky(candidate.result) ? "\nflaky" : "");
    auto found = by_signature.find(signature);
    if (found == by_signature.end()) {
      if (gathered.size() == kMaxSignatures) return OkStatus();
      found = by_signature.emplace(signature, gathered.size()).first;
      gathered.push_back({GroupLike(candidate)});
    }
    auto& [group, traits] = gathered[found->second];
    group.set_count(group.count() + 1);
    if (axes) traits.AddFailure(axes->PointOf(candidate));
    return OkStatus();
  });
  groups.set_partial(absl::IsOutOfRange(read));
  if (!groups.partial()) RETURN_IF_ERROR(read);

  std::ranges::stable_sort(gathered, std::greater(),
                           [](const Gathered& one) { return one.group.count(); });
  if (gathered.size() > kMaxShown) gathered.resize(kMaxShown);
  if (axes) RETURN_IF_ERROR(Explain(view, *axes, gathered));
  groups.set_others(groups.partial() ? std::max(seen, Failed(view.status().tally())) : seen);
  for (auto& [group, traits] : gathered) {
    groups.set_others(groups.others() - group.count());
    *groups.add_largest() = std::move(group);
  }
  return groups;
}

std::string SharedText(const pb::Job& job, const pb::FailureGroup& group) {
  if (group.shared().empty()) return "";
  const std::string passing = fmt::format("passing {}", CandidateNoun(job));
  const uint64_t sharing = group.passes_sharing();
  return fmt::format(
      "{} {}, {}", group.count() == 1 ? "it has" : "all have", fmt::join(group.shared(), " and "),
      sharing == 0
          ? fmt::format("which no {} has", passing)
          : fmt::format("as {} only {}", sharing == 1 ? "does" : "do", Counted(sharing, passing)));
}

std::string OthersText(const pb::Job& job, const pb::FailureGroups& groups) {
  if (groups.others() == 0) return "";
  return Counted(groups.others(), CandidateNoun(job)) +
         (groups.partial() ? " failed too, to be grouped when the job has ended"
                           : " failed in other ways");
}

}  // namespace winnow
