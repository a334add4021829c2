#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "coordinator/contest.h"

namespace winnow {

// A job's contests on one device class, one for each problem, and which of them a card works on.
//
// A card keeps to a few problems, since each costs it buffers and a reference; it takes turns among
// them, so that one which needs compiling overlaps one which has its binaries. Cards share a
// problem only when none is left to begin.
class Division {
 public:
  // The contests that one card is working on, the next in turn first.
  using Turns = std::deque<Contest*>;

  // `contests` are by problem, and not empty.
  Division(const pb::Job& job, std::vector<std::unique_ptr<Contest>> contests);

  // What all of its contests have in common is in any one's record.
  const pb::Contest& sample() const { return contests_.front()->record(); }
  bool IsClassOf(const pb::Answer::Device& device) const;
  // The same class, with the same tools and timing method.
  bool Admits(const pb::Answer::Device& device) const;

  const std::vector<std::unique_ptr<Contest>>& contests() const { return contests_; }
  bool done() const { return active_.empty() && next_ == contests_.size(); }
  // It can get further without any result coming in.
  bool restless() const;
  // About how many candidates have no outcome.
  uint64_t remaining() const;
  // How many of those one card may take on, and still leave the others enough to end together.
  uint64_t reach() const { return remaining() / (2 * std::max<size_t>(cards, 1) - 1); }

  // Nothing if it has none to give now.
  StatusOr<std::optional<pb::Lease>> Grant(const Demand& demand, Turns& turns, Duration now);
  void Adopt(Contest& contest, const pb::Lease& lease, Duration now);
  size_t WaitingSuspects() const;
  // The contest was done, and no longer is.
  void Revive(Contest& contest);
  // Returns whether any contest moved on.
  StatusOr<bool> Review(Duration now);

  size_t cards = 0;  // How many that it admits are connected.
  Roster roster;     // The same, by name.

 private:
  void Begin(Contest& contest, Duration now);
  void NoteDone(const Contest& contest);
  void SkipBegun();

  const size_t turns_;
  std::vector<std::unique_ptr<Contest>> contests_;
  std::vector<Contest*> active_;
  size_t next_ = 0;  // The first that is neither active nor done.
  // For estimating what is left without a look at every contest.
  size_t unbegun_ = 0;
  uint64_t done_ = 0;
  uint64_t done_candidates_ = 0;
};

}  // namespace winnow
