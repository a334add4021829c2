#include "worker/shifts.h"

#include <algorithm>

#include "worker/survey_shift.h"
#include "worker/sweep_shift.h"
#include "worker/tune_shift.h"

namespace winnow {
namespace {

constexpr size_t kArenasPerCard = 16;  // Above the number of problems that a card takes turns on.

}  // namespace

std::unique_ptr<Shift> Shifts::For(const std::shared_ptr<Assignment>& assignment,
                                   const pb::Lease& lease) {
  const std::optional<size_t> placement = assignment->PlacementOf(lease);
  if (!placement) return nullptr;
  if (lease.purpose() == pb::Lease::LIST || lease.purpose() == pb::Lease::SURVEY) {
    return std::make_unique<SurveyShift>(assignment, lease, *placement);
  }
  if (lease.indices().empty()) return nullptr;
  if (lease.purpose() == pb::Lease::CASES) {
    return std::make_unique<SweepShift>(assignment, lease, *placement);
  }

  const auto stand = std::ranges::find_if(stands_, [&](const Stand& one) {
    return one.contest == lease.contest() && one.placement == *placement;
  });
  const bool is_new = stand == stands_.end();
  const bool final = lease.purpose() == pb::Lease::FINAL;  // It reuses nothing of the heats.
  const auto arena = is_new || final ? Arena::For(assignment, lease.id()) : stand->arena;
  if (!is_new) stands_.erase(stand);
  if (!final) stands_.push_front({lease.contest(), *placement, arena});
  if (stands_.size() > kArenasPerCard * assignment->workload().placements().size()) {
    stands_.pop_back();
  }
  return std::make_unique<TuneShift>(assignment, lease, *placement, arena, is_new);
}

}  // namespace winnow
