// What the parts of a worker's dispatcher know of its work.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include "worker/errand.h"
#include "worker/turns.h"

namespace winnow {

// The mean of recent durations.
struct RecentMean {
  static constexpr int kWindow = 32;

  void Add(Duration duration) {
    count = std::min(count + 1, kWindow);
    value += (duration - value) / count;
  }

  Duration value{0};
  int count = 0;
};

// One job on one card.
struct Flow {
  enum Stance { kAbsent, kRunning, kCompiling, kBehind, kStances };

  std::shared_ptr<JobTurn> turn;
  RecentMean host;  // Of whole candidates.
  RecentMean device;
  Duration quickest = Duration::max();  // On the device, of those that got there.
  bool uses_host = false;
  size_t waiting = 0;  // Candidates that wait for the card or a spell.
  size_t parked = 0;
  size_t hosting = 0;  // Steps that hold a slot.
  size_t working = 0;  // Steps that count as the card running.
  size_t batches = 0;
  Stance stance = kAbsent;
  std::array<Duration, kStances> spent{};  // Since the last report.
};
using Flows = std::map<std::pair<uint64_t, std::string>, std::shared_ptr<Flow>>;

// One lease.
struct Batch {
  const pb::Lease& lease() const { return shift->lease(); }
  bool all_begun() const { return begun == lease().indices_size(); }

  std::unique_ptr<Shift> shift;  // Null for a favour.
  std::shared_ptr<Flow> flow;
  std::stop_source stop;
  int begun = 0;    // Of the lease's indices.
  size_t live = 0;  // Errands that are not done.
  bool ending = false;
};

// An errand, and its next step.
struct Task {
  Flow& flow() const { return *batch->flow; }
  JobTurn& turn() const { return *batch->flow->turn; }

  std::shared_ptr<Batch> batch;
  std::unique_ptr<Errand> errand;
  std::optional<Index> index;  // Nothing for an opening or an ending.
  Errand::Need need = Errand::Need::kNeither;
  bool solo = false;
  Duration host{0};
  Duration device{0};
  Duration queued{0};  // When it began to wait for this step.
};

}  // namespace winnow
