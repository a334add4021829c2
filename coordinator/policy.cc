#include "coordinator/policy.h"

#include <algorithm>

#include "coordinator/listed_policy.h"
#include "coordinator/scorer.h"
#include "coordinator/tune_policy.h"

namespace winnow {
namespace {

class SweepPolicy : public Policy {
 public:
  using Policy::Policy;

  pb::Lease::Purpose purpose() const override { return pb::Lease::CASES; }
  size_t at_once() const override { return 1; }
  void Judge() override { field_.Enter(pb::Contest::DONE); }
};

// The contenders that can run meet in finals until the scorer has a verdict on each.
class BenchPolicy : public Policy {
 public:
  using Policy::Policy;

  void Found() override {
    if (field_.record().problem() != 0) return;
    NoteLostProblems(field_.store(), field_.account(), field_.record());
  }
  // A final that repeats one goes last and to another card, so that neither a slow minute nor a
  // slow card is in both.
  bool GivesFinal(const std::string& card, const Roster& roster, bool idle) const override {
    if (last_card_.empty()) return true;
    return idle && (card != last_card_ || roster.size() < 2 ||
                    field_.clock() - judged_ > kPatienceForAnotherCard);
  }
  void Describe(pb::Lease& lease) override {
    if (lease.purpose() == pb::Lease::FINAL) last_card_ = lease.card();
  }
  void Judge() override {
    judged_ = field_.clock();
    field_.EnterFinal(NextFinalOfBench(field_.store(), field_.account(), field_.record()));
  }
  bool TakeFinal(const pb::Ranking& ranking) override {
    AddMeasurements(ranking, field_.record());
    return false;
  }
  void ForgetFinals() override { ForgetMeasurements(field_.record()); }

 private:
  static constexpr Duration kPatienceForAnotherCard = std::chrono::seconds(2);

  std::string last_card_;  // That was given a final.
  Duration judged_{0};
};

}  // namespace

std::unique_ptr<Policy> Policy::For(Field& field, Space space) {
  const pb::Job& job = field.job();
  if (job.kind() == pb::Job::SWEEP) return std::make_unique<SweepPolicy>(field, std::move(space));
  if (job.kind() == pb::Job::BENCH) return std::make_unique<BenchPolicy>(field, std::move(space));
  if (job.space().listed()) return std::make_unique<ListedPolicy>(field, std::move(space));
  return std::make_unique<TunePolicy>(field, std::move(space));
}

StatusOr<std::optional<pb::Lease>> Policy::Deal(const Demand& demand, size_t cards, size_t cap) {
  Agenda& agenda = field_.agenda();
  if (agenda.dealt()) return std::nullopt;
  size_t most = std::min(demand.most, cap);
  // Leases shrink toward the end, so that no card idles behind another.
  if (cards > 1) most = std::clamp<size_t>(agenda.undealt() / (2 * cards), 1, most);
  pb::Lease lease;
  lease.set_id(demand.lease);
  RETURN_IF_ERROR(agenda.Fill(lease, most, demand.slots));
  if (lease.indices().empty()) return std::nullopt;
  lease.set_purpose(purpose());
  lease.set_closing(agenda.undealt() <= (cards - 1) * most);
  return lease;
}

}  // namespace winnow
