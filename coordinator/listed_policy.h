#pragma once

#include <absl/container/flat_hash_set.h>

#include <optional>

#include "coordinator/tune_policy.h"
#include "core/survey.h"

namespace winnow {

// A tune whose space a worker lists: it asks for the list, deals in batches, and has a survey say
// which heats need a second look.
class ListedPolicy : public TunePolicy {
 public:
  using TunePolicy::TunePolicy;

  pb::Lease::Purpose purpose() const override { return pb::Lease::SURVEY; }
  size_t at_once() const override { return 1; }

  // The job's stand-in, until there is a list.
  const Space& space() override;
  Index size() const override { return SizeOf(field_.record().listing()); }
  bool knows_space() const override { return field_.record().has_listing(); }
  bool called_off() const override { return hopeless() || out_of_time(); }

  void Begin(Duration now, const pb::Contest* previous) override;
  StatusOr<std::optional<pb::Lease>> Deal(const Demand& demand, size_t cards, size_t cap) override;
  void Describe(pb::Lease& lease) override;
  bool ExcuseLoss() override;
  bool Receive(pb::Entry& entry) override;
  void Saving() override;

 private:
  struct Findings {
    Survey survey{0};
    uint64_t rejected = 0;  // By verification.
    bool any_right = false;
  };

  std::optional<Index> LeaderOf(const pb::Contest& other) override;
  void StartReading() override;
  void Read(Index index, const pb::Result& result) override;
  void Decide() override;

  bool hopeless() const;
  bool out_of_time() const;
  // False if the entry's findings are of no use.
  bool TakeListing(const pb::Entry& entry);
  // If it only says how verification went, it becomes the standing heat with that added.
  void Complete(pb::Entry::Finding& finding) const;

  std::optional<Space> loaded_;
  Findings findings_;
  absl::flat_hash_set<Index> to_verify_;
  // For beginning again once the space is known.
  Duration begun_{0};
  const pb::Contest* previous_ = nullptr;
};

}  // namespace winnow
