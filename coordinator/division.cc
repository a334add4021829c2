#include "coordinator/division.h"

#include <algorithm>

#include "proto/outcome.h"

namespace winnow {

// Each problem's part of a time budget is counted from its start, so it gets all cards at once.
Division::Division(const pb::Job& job, std::vector<std::unique_ptr<Contest>> contests)
    : turns_(job.options().budget_ns() != 0 ? 0 : contests.front()->policy().at_once()),
      contests_(std::move(contests)) {
  for (const auto& contest : contests_) {
    if (contest->done()) NoteDone(*contest);
  }
  unbegun_ = contests_.size() - done_;
  SkipBegun();
}

bool Division::IsClassOf(const pb::Answer::Device& device) const {
  return Name(device.device_class()) == Name(sample().device_class());
}

bool Division::Admits(const pb::Answer::Device& device) const {
  return IsClassOf(device) && device.environment() == sample().environment() &&
         device.method() == sample().method();
}

bool Division::restless() const { return std::ranges::any_of(active_, &Contest::restless); }

uint64_t Division::remaining() const {
  uint64_t whole = done_candidates_;  // Of those begun.
  uint64_t remaining = 0;
  for (const Contest* contest : active_) {
    const uint64_t own = contest->active() ? contest->agenda().remaining() : 0;
    whole += own + Total(contest->record().tally());
    remaining += own;
  }
  const uint64_t begun = done_ + active_.size();
  return begun == 0 || next_ == contests_.size() ? remaining : remaining + whole / begun * unbegun_;
}

StatusOr<std::optional<pb::Lease>> Division::Grant(const Demand& demand, Turns& turns,
                                                   Duration now) {
  const auto spent = [](const Contest* one) { return !one->active() || one->agenda().dealt(); };
  for (Contest* contest : active_) {
    if (!contest->active()) continue;
    if (std::optional<pb::Lease> lease = contest->GrantUrgent(demand, roster)) return lease;
  }
  if (demand.suspect) return std::nullopt;
  std::erase_if(turns, spent);
  // Left for last, such contests would all have to stay in memory.
  const auto unattended = std::ranges::find_if(active_, &Contest::unattended);
  if (turns.empty() && unattended != active_.end()) turns.push_back(*unattended);
  if (next_ < contests_.size() && (turns.size() < turns_ || std::ranges::all_of(active_, spent))) {
    turns.push_front(contests_[next_].get());
    Begin(*turns.front(), now);
  }
  const bool sharing = next_ == contests_.size() || turns_ == 0;
  const size_t rivals =
      sharing ? 1 + (std::max<size_t>(cards, 1) - 1) / std::max<size_t>(active_.size(), 1) : 1;
  for (size_t tried = 0; tried < turns.size(); ++tried) {
    std::rotate(turns.begin(), turns.begin() + 1, turns.end());
    ASSIGN_OR_RETURN(std::optional<pb::Lease> lease, turns.back()->Grant(demand, rivals));
    if (lease) return lease;
  }

  std::vector<Contest*> others = active_;
  std::erase_if(others, [&](Contest* one) { return spent(one) || std::ranges::count(turns, one); });
  std::ranges::stable_sort(others, std::greater(),
                           [](const Contest* one) { return one->agenda().undealt(); });
  for (Contest* contest : others) {
    ASSIGN_OR_RETURN(std::optional<pb::Lease> lease, contest->Grant(demand, rivals));
    if (!lease) continue;
    turns.push_back(contest);
    return lease;
  }
  for (Contest* contest : active_) {
    if (auto lease = contest->GrantFinal(demand, roster, /*idle=*/true)) return lease;
  }
  return std::nullopt;
}

void Division::Adopt(Contest& contest, const pb::Lease& lease, Duration now) {
  if (!contest.active()) Begin(contest, now);
  contest.Adopt(lease);
}

size_t Division::WaitingSuspects() const {
  size_t waiting = 0;
  for (const Contest* contest : active_) waiting += contest->WaitingSuspects();
  return waiting;
}

void Division::Revive(Contest& contest) {
  std::erase(active_, &contest);
  ++unbegun_;
  next_ = std::min<size_t>(next_, contest.record().problem());
}

StatusOr<bool> Division::Review(Duration now) {
  bool moved = false;
  for (Contest* contest : active_) {
    if (!contest->active()) continue;
    ASSIGN_OR_RETURN(const bool changed, contest->Review(now));
    moved |= changed;
  }
  for (Contest* contest : active_) {
    contest->Save();
    if (contest->done()) NoteDone(*contest);
  }
  std::erase_if(active_, [](const Contest* contest) { return contest->done(); });
  SkipBegun();
  return moved;
}

void Division::Begin(Contest& contest, Duration now) {
  const uint32_t problem = contest.record().problem();
  contest.Begin(now, problem > 0 ? &contests_[problem - 1]->record() : nullptr);
  active_.push_back(&contest);
  --unbegun_;
  SkipBegun();
}

void Division::NoteDone(const Contest& contest) {
  ++done_;
  done_candidates_ += Total(contest.record().tally());
}

void Division::SkipBegun() {
  while (next_ < contests_.size() && (contests_[next_]->active() || contests_[next_]->done())) {
    ++next_;
  }
}

}  // namespace winnow
