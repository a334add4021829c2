#include "backends/rocmlir/round.h"

#include <absl/container/btree_set.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "backends/rocmlir/trial.h"
#include "core/statistics.h"

namespace winnow::rocmlir {
namespace {

using Clock = std::chrono::steady_clock;

// No more than the seven launches for a kernel of a millisecond or more.
constexpr Budget kShort = {2, 1};

// Whether timing it alone, with the full budget, would tell more.
bool IsRough(const Driver& driver, const Step& step, Budget budget, bool in_space) {
  if (step.samples_ns.empty()) return false;
  if (!driver.has_budgets()) return in_space;
  const double full_ns = 1e6 * static_cast<double>(driver.full().rep_ms);
  return budget != driver.full() &&
         static_cast<double>(step.samples_ns.size() + 1) * Median(step.samples_ns) <= full_ns;
}

class Round {
 public:
  Round(Rig& rig, const Surveyor::Request& request, std::string space, std::stop_token stop)
      : rig_(rig),
        request_(request),
        space_(std::move(space)),
        stop_(std::move(stop)),
        budget_(request.thorough || rig.costs.PrefersOneLook(request.space_size)
                    ? rig.driver->full()
                    : kShort.AtMost(rig.driver->full())) {
    for (size_t position = 0; position < request.trials.size(); ++position) {
      positions_[TrialAt(position).config()] = position;
      left_.insert(position);
    }
  }

  StatusOr<Surveyed> Run() {
    RETURN_IF_ERROR(TrialAt(0).bundled() ? TimeBundled() : TimeUnbundled());
    return Surveyed{.batch = batch_, .device = Lap()};
  }

 private:
  ConfigTrial& TrialAt(size_t position) const {
    return static_cast<ConfigTrial&>(*request_.trials[position]);
  }
  Duration Lap() { return Clock::now() - std::exchange(lap_, Clock::now()); }
  Duration time_left() const { return request_.time_left - (Clock::now() - start_); }
  bool busy() const { return !left_.empty() && time_left() > Duration(0); }

  Status TimeUnbundled() {
    if (request_.batch > Costs::kMostSingles) {
      batch_ = 0;  // The lease was cut for bundles, which have since been found not to work.
      return OkStatus();
    }
    const bool comparable = rig_.driver->has_budgets() || !request_.thorough;
    if (request_.batch == 0 && comparable &&
        rig_.costs.PrefersSpace(left_.size(), request_.space_size, request_.thorough)) {
      RETURN_IF_ERROR(TimeSpace());
      // Another pass would die where this one did, so the rest get a process each, on any card.
      if (busy()) batch_ = rig_.costs.SinglesBatch(rig_.wave_size());
      return OkStatus();
    }
    const size_t most = rig_.costs.SinglesBatch(rig_.wave_size());
    if (request_.batch != 0 || left_.size() > most) batch_ = most;
    const size_t for_later = left_.size() - std::min(most, left_.size());
    while (left_.size() > for_later && busy()) {
      const size_t count = std::min(crowded_ ? 1 : rig_.wave_size(), left_.size() - for_later);
      RETURN_IF_ERROR(count == 1 ? TimeAlone(*left_.begin()) : TimeWave(count));
    }
    return OkStatus();
  }

  // Of the first that are left.
  Status TimeWave(size_t count) {
    const std::vector<size_t> positions(left_.begin(),
                                        std::next(left_.begin(), static_cast<ptrdiff_t>(count)));
    std::vector<std::string> configs;
    configs.reserve(count);
    for (const size_t position : positions) configs.push_back(TrialAt(position).config());
    const Subject subject = rig_.SubjectOf(request_.problem, request_.placement);
    const size_t before = left_.size();
    ASSIGN_OR_RETURN(const std::vector<size_t> failed,
                     rig_.driver->TimeWave(subject, configs, PassOf(false), stop_));
    RETURN_IF_ERROR(reported_);
    if (left_.size() < before) rig_.waves.Confirm();
    for (const size_t at : failed) {
      if (!busy()) break;
      RETURN_IF_ERROR(TimeAlone(positions[at]));
      crowded_ |= !failed_;
    }
    if (crowded_) rig_.waves.Refute();
    return OkStatus();
  }

  Status TimeSpace() {
    const Subject subject = rig_.SubjectOf(request_.problem, request_.placement);
    const StatusOr<Viewed> viewed =
        rig_.driver->TimeSpace(subject, space_, request_.space_size, PassOf(true), stop_);
    // If the generator has failed, each config finds that out for itself.
    if (!absl::IsAborted(viewed.status())) RETURN_IF_ERROR(viewed.status());
    if (lines_ > 0 && budget_ != rig_.driver->full()) {
      rig_.costs.AddSpace((Clock::now() - start_) / lines_);
    }
    return reported_;
  }

  Status TimeBundled() {
    while (busy() && rig_.bundles()) {
      std::vector<const pb::RocmlirBundle*> bundles;
      for (const size_t position : left_) {
        if (TrialAt(position).bundle() == nullptr) break;
        bundles.push_back(TrialAt(position).bundle());
      }
      const bool merged = bundles.size() > 1;
      bool refused = false;
      if (merged) {
        ASSIGN_OR_RETURN(refused, TimeMerged(bundles));
      }
      if (!busy()) break;
      // The driver goes in order, so this is what it died on, if it did.
      RETURN_IF_ERROR(TimeAlone(*left_.begin()));
      if (refused && !failed_) rig_.merges.Refute();
    }
    if (!rig_.bundles()) {
      batch_ = 0;
    } else if (!request_.thorough) {
      batch_ = rig_.costs.BundlesBatch();
    }
    return OkStatus();
  }

  // Returns whether the driver gave up before it came to any config.
  StatusOr<bool> TimeMerged(std::span<const pb::RocmlirBundle* const> bundles) {
    const Clock::time_point begun = Clock::now();
    lines_ = 0;
    ASSIGN_OR_RETURN(const Viewed viewed, rig_.driver->TimeBundles(bundles, PassOf(false), stop_));
    RETURN_IF_ERROR(reported_);
    if (lines_ > 0) rig_.merges.Confirm();
    if (lines_ > 1 && budget_ != rig_.driver->full()) {
      rig_.costs.AddBundles(first_line_ - begun, (lap_ - first_line_) / (lines_ - 1));
    }
    return lines_ == 0 && viewed.unfinished.empty() && viewed.exit.kind == Exit::Kind::kExited;
  }

  Status TimeAlone(size_t position) {
    ASSIGN_OR_RETURN(Step step, TrialAt(position).TimeAlone(budget_, stop_));
    failed_ = step.failure.has_value();
    return Report(position, std::move(step), /*in_space=*/false);
  }

  Pass PassOf(bool in_space) {
    return {rig_.gpus[request_.placement], budget_, time_left(), [this, in_space](Reading reading) {
              if (lines_++ == 0) first_line_ = Clock::now();
              const auto found = positions_.find(reading.config);
              if (found == positions_.end() || !left_.contains(found->second)) return true;
              reported_ = Report(found->second, StepOf(std::move(reading)), in_space);
              // The rest of a space is of no use; a driver that has no more is left to exit.
              const bool last = !in_space || std::cmp_greater_equal(lines_, request_.space_size);
              return reported_.ok() && (!left_.empty() || last);
            }};
  }

  Status Report(size_t position, Step step, bool in_space) {
    left_.erase(position);
    step.device = Lap();
    return request_.report(SightingOf(*rig_.driver, position, std::move(step), budget_, in_space));
  }

  Rig& rig_;
  const Surveyor::Request& request_;
  const std::string space_;
  const std::stop_token stop_;
  const Budget budget_;
  std::unordered_map<std::string_view, size_t> positions_;
  absl::btree_set<size_t> left_;
  std::optional<size_t> batch_;
  bool crowded_ = false;  // A config has failed only in a wave, as when memory is short.
  const Clock::time_point start_ = Clock::now();
  Clock::time_point lap_ = start_;
  // Of the latest process:
  int64_t lines_ = 0;
  Clock::time_point first_line_;
  Status reported_;
  bool failed_ = false;
};

}  // namespace

StatusOr<Surveyed> RunRound(Rig& rig, const Surveyor::Request& request, std::string space,
                            std::stop_token stop) {
  return Round(rig, request, std::move(space), std::move(stop)).Run();
}

Sighting SightingOf(const Driver& driver, size_t position, Step step, Budget budget,
                    bool in_space) {
  const bool rough = IsRough(driver, step, budget, in_space);
  return {position, std::move(step), rough};
}

}  // namespace winnow::rocmlir
