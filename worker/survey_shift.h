#pragma once

#include <absl/container/flat_hash_set.h>

#include <memory>
#include <mutex>
#include <vector>

#include "backends/surveyor.h"
#include "worker/duty.h"

namespace winnow {

// Runs a lease of a listed space, other than a final. It has the backend list the space; or it
// makes each config ready, and then has the backend time them all in one go.
class SurveyShift : public Duty {
 public:
  // The workload must have a surveyor.
  SurveyShift(std::shared_ptr<Assignment> assignment, pb::Lease lease, size_t placement);

  int stock(bool all_begun) const override;
  std::unique_ptr<Errand> Opening() override;
  std::unique_ptr<Errand> Begin(Index index) override;
  std::unique_ptr<Errand> Ending(Duration pace) override;

 private:
  class Builder;
  struct Ready {
    Index index = 0;
    std::unique_ptr<Trial> trial;
    bool reported = false;
  };

  void Gather(Index index, std::unique_ptr<Trial> trial);
  Duration time_left() const;
  Status List(const std::stop_token& stop);
  Status Finish(const std::stop_token& stop);
  // Times those that are to get the full budget, or the others.
  Status Survey(bool thorough, pb::Entry& last, const std::stop_token& stop);
  Status Verify(Ready& ready, const std::stop_token& stop);
  void AddHeat(Index index, std::string_view config, const Trial& trial, Sighting sighting,
               pb::Entry& entry) const;

  Surveyor& surveyor_;
  const absl::flat_hash_set<Index> thorough_;
  const absl::flat_hash_set<Index> to_verify_;
  pb::Entry reused_;
  std::mutex mutex_;
  std::vector<Ready> ready_;  // Guarded by mutex_ until the ending.
};

}  // namespace winnow
