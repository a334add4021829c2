#include "worker/card_health.h"

#include "proto/outcome.h"

namespace winnow {
namespace {

// A card's recent results are those of the last minute in which it gave any, within these bounds.
constexpr Duration kRecent = std::chrono::minutes(1);
constexpr size_t kFewestRecent = 16;
constexpr size_t kMostRecent = 100'000;

bool RanOnCard(const pb::Entry::Finding& finding) {
  if (finding.attempts().empty()) return false;
  const pb::Attempt& attempt = *finding.attempts().rbegin();
  return attempt.reused_from() == 0 && OutcomeOf(attempt) != pb::COMPILE_ERROR;
}

}  // namespace

void CardHealth::Report(const pb::Lease& lease, const pb::Entry& entry, Duration now) {
  const std::lock_guard lock(mutex_);
  Chart& chart = charts_[lease.card()];
  if (chart.quarantine.quarantined()) return;
  std::deque<Recent>& recent = chart.recent;
  for (const pb::Entry::Finding& finding : entry.findings()) {
    if (!RanOnCard(finding)) continue;
    recent.push_back({now, lease.id(), lease.contest(), lease.card_number(), finding.index()});
    while (recent.size() > (now - recent.front().when > kRecent ? kFewestRecent : kMostRecent)) {
      recent.pop_front();
    }
  }
  hooks_.report(entry);
}

void CardHealth::Quarantine(const pb::Lease& lease, const std::string& why, bool passed_before) {
  {
    const std::lock_guard lock(mutex_);
    Chart& chart = charts_[lease.card()];
    if (chart.quarantine.quarantined()) return;
    chart.quarantine.set_quarantined(true);
    chart.quarantine.set_unfit(why);
    // A suspect is not to blame for a card that may have been sick before it came.
    if (lease.quarantine().empty() && (passed_before || !lease.alone())) {
      chart.quarantine.set_fell_under(lease.id());
    }
    std::map<uint64_t, pb::Entry> entries;
    for (const Recent& result : std::exchange(chart.recent, {})) {
      pb::Entry& entry = entries[result.contest];
      entry.set_lease(result.lease);
      entry.set_contest(result.contest);
      entry.mutable_taint()->set_card_number(result.card_number);
      entry.mutable_taint()->add_indices(result.index);
    }
    for (const auto& [contest, entry] : entries) hooks_.report(entry);
  }
  hooks_.changed(lease.card());
}

void CardHealth::Withdraw(const pb::Lease& lease, const std::string& why) {
  {
    const std::lock_guard lock(mutex_);
    if (!charts_[lease.card()].withdrawn.try_emplace(lease.job(), why).second) return;
  }
  hooks_.changed(lease.card());
}

void CardHealth::Forget(uint64_t job) {
  const std::lock_guard lock(mutex_);
  for (auto& [card, chart] : charts_) chart.withdrawn.erase(job);
}

bool CardHealth::IsFit(uint64_t job, const std::string& card) const {
  const std::lock_guard lock(mutex_);
  const auto chart = charts_.find(card);
  return chart == charts_.end() ||
         !(chart->second.quarantine.quarantined() || chart->second.withdrawn.contains(job));
}

void CardHealth::Annotate(uint64_t job, pb::Answer::Device& device) const {
  const std::lock_guard lock(mutex_);
  const auto found = charts_.find(device.card());
  if (found == charts_.end()) return;
  const Chart& chart = found->second;
  if (chart.withdrawn.contains(job)) device.set_unfit(chart.withdrawn.at(job));
  device.MergeFrom(chart.quarantine);
}

}  // namespace winnow
