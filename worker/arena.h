#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <memory>
#include <stop_token>

#include "core/card.h"
#include "core/final.h"
#include "core/heats.h"
#include "worker/duty.h"

namespace winnow {

// One contest on one card, across its leases: lets the stopping rule use a backend's trials, and
// turns what it finds into entries. Every call needs the card held.
class Arena : protected Card {
 public:
  // What a call is made for, and where its findings go.
  struct Turn {
    const Duty& duty;
    pb::Entry& entry;
    std::stop_token stop;
  };

  // The one for the job's kind. `lease` is the id of its first.
  static std::shared_ptr<Arena> For(std::shared_ptr<Assignment> assignment, uint64_t lease);

  Arena(std::shared_ptr<Assignment> assignment, uint64_t lease);

  // Takes a trial that has no stage left.
  void Admit(Index index, std::unique_ptr<Trial> trial);

  // These configs should have been admitted; any that was not is built on the spot.
  Status RunHeat(const Turn& turn, Index index, bool thorough);
  Status CloseHeats(const Turn& turn);
  Status RunFinal(const Turn& turn, std::span<const Index> finalists);

 protected:
  virtual void TimeHeat(const pb::Lease& lease, Index index, bool thorough);
  virtual Final Race(std::span<const Index> finalists) {
    return winnow::RunFinal(*this, finalists);
  }

  bool Time(Index config, int count, std::vector<double>& samples_ns) override;
  Duration spent() const override { return spent_; }
  Verdict Verify(Index config) override;
  void Record(Index index, pb::Attempt attempt);
  void Release(Index index) { trials_.erase(index); }

 private:
  // What one config has had of its allowance, in this turn.
  struct Use {
    Duration time{0};
    int64_t samples = 0;
    bool cut = false;
  };

  Status Conduct(const Turn& turn, const std::function<void()>& rule);
  void Record(const HeatReport& report);
  // Of the finalist that was recorded last.
  Status Profile(Index index);
  // Null if it has failed, or the job has.
  Trial* TrialOf(Index index);
  bool Succeeded(Index index, StatusOr<Step>& step);

  const std::shared_ptr<Assignment> assignment_;  // Outlives the trials.
  const uint32_t stint_;
  Heats heats_;
  absl::flat_hash_map<Index, std::unique_ptr<Trial>> trials_;
  absl::flat_hash_set<Index> failed_;
  absl::flat_hash_set<Index> known_leaders_;  // Timed in full here, or suggested.
  Duration spent_{0};
  Duration allowance_{0};  // The lease's, where it applies; otherwise 0.
  absl::flat_hash_map<Index, Use> uses_;
  const Turn* turn_ = nullptr;
  Status status_;
};

// Adds the finding that a step of a tune's trial failed.
void AddFailure(const pb::Lease& lease, Index index, const Trial& trial, Step& step,
                pb::Entry& entry);

}  // namespace winnow
