#include "coordinator/budget.h"

#include <algorithm>

#include "core/statistics.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr uint64_t kBatches = 40;  // How often the search gets to learn.
// The most that a final and one heat may take, as parts of a problem's time.
constexpr int kFinalsPart = 4;
constexpr int kHeatsPart = 8;

// A final warms up for a moment, and gives up to eight configs a dozen turns.
Duration UsualFinal(const pb::Contest& contest) {
  return std::chrono::milliseconds(100) + 100 * Duration(contest.leader_ps() / 1000);
}

std::vector<Index> Pool(const pb::Problem& problem) {
  return {problem.only().begin(), problem.only().end()};
}

Duration TimeForEachProblem(const pb::Job& job) {
  const uint64_t whole = job.options().budget_ns();
  return whole == 0 ? Duration::max() : Duration(whole / job.problems_size());
}

}  // namespace

Budget::Budget(const pb::Job& job, const pb::Contest& contest, Space space, Duration now)
    : contest_(contest),
      configs_(job.options().budget_configs()),
      time_(TimeForEachProblem(job)),
      started_(now),
      space_(std::move(space)),
      search_(space_, Pool(job.problems(contest.problem())), job.options().seed()) {}

void Budget::Observe(Index index, const pb::Result& result) {
  const pb::Attempt* deciding = Deciding(result);
  if (deciding == nullptr) return;
  std::optional<double> time_ns;
  if (OutcomeOf(*deciding) == pb::OK) time_ns = ToNanoseconds(deciding->summary().median_ps());
  search_.Observe(index, time_ns);
}

StatusOr<std::vector<Index>> Budget::Next(size_t most, size_t open, size_t slots) {
  const uint64_t batch = std::max(slots, (configs_ != 0 ? configs_ : 2 * paid()) / kBatches);
  uint64_t limit = 2 * batch;
  if (configs_ != 0) limit = std::min(limit, remaining());
  if (over_ || open >= limit) return std::vector<Index>();
  const size_t count = std::min({most, batch, limit - open});
  ASSIGN_OR_RETURN(std::vector<Index> next, search_.Next(count));
  over_ = next.size() < count;
  return next;
}

Status Budget::Review(Duration now) {
  // A recording's time passes only on its device.
  const Duration on_each_card(contest_.tally().device_ns() / std::max(contest_.cards_size(), 1));
  spent_ = std::max(now - started_, on_each_card);
  const Duration for_heats = time_ - std::min(time_ / kFinalsPart, UsualFinal(contest_));
  // However short the time, it goes on until there is something to call the winner.
  late_ |= spent_ >= for_heats && CountOf(contest_.tally(), pb::OK) > 0;
  if (over_ || !(late_ || (configs_ != 0 && paid() >= configs_))) return OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Index> untried, search_.Next(1));
  over_ = true;
  partial_ = !untried.empty();
  return OkStatus();
}

size_t Budget::most_finalists() const {
  const Duration sample(contest_.leader_ps() / 1000 + 1);
  return std::max<int64_t>(time_ / kFinalsPart / sample, 2);
}

Duration Budget::AllowanceIn(const pb::Lease& lease) const {
  if (time_ == Duration::max()) return Duration(0);
  const bool final = lease.purpose() == pb::Lease::FINAL;
  return std::max(time_ / (final ? kFinalsPart * lease.indices_size() : kHeatsPart), Duration(1));
}

uint64_t Budget::remaining() const {
  if (over_) return 0;
  if (configs_ != 0) return configs_ - std::min(configs_, paid());
  if (spent_ <= Duration(0) || spent_ >= time_) return 0;
  return static_cast<uint64_t>(static_cast<double>(paid()) *
                               (Seconds(time_) / Seconds(spent_) - 1));
}

uint64_t Budget::untried() const {
  return space_.size() - std::min<uint64_t>(space_.size(), Total(contest_.tally()));
}

uint64_t Budget::paid() const { return Total(contest_.tally()) - contest_.tally().reused(); }

}  // namespace winnow
