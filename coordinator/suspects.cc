#include "coordinator/suspects.h"

#include <algorithm>

namespace winnow {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t kLossesInCalm = 3;
constexpr int kMostByChance = 7;  // That count.
constexpr Duration kMemory = 10min;
constexpr uint32_t kWitnessedEvidence = 3;  // Any other loss gives 1.
constexpr Duration kRest = 1s;              // For each witnessed loss.

void AddChance(pb::JobRecord& job) {
  auto& times = *job.mutable_losses()->mutable_by_chance();
  if (times.size() == kMostByChance) times.erase(times.begin());
  times.Add(job.wall_ns());
}

uint32_t EvidenceNeeded(const pb::JobRecord& job) {
  const auto recent = [&](uint64_t then) { return Duration(job.wall_ns() - then) < kMemory; };
  return kWitnessedEvidence *
         (kLossesInCalm + std::ranges::count_if(job.losses().by_chance(), recent));
}

}  // namespace

void CloseIfUnsuspected(uint64_t loss, pb::JobRecord& job) {
  if (!job.losses().open().contains(loss)) AddChance(job);
}

Suspects::Suspects(const pb::Suspicion& stored, pb::JobRecord& job)
    : job_(job), narrow_(stored.narrow()) {
  for (const pb::Suspicion::Suspect& record : stored.suspects()) {
    Rest(suspects_[record.index()] = {record});
  }
}

std::vector<Index> Suspects::All() const {
  std::vector<Index> all;
  all.reserve(suspects_.size());
  for (const auto& [index, suspect] : suspects_) all.push_back(index);
  return all;
}

std::vector<Index> Suspects::Rested() const {
  std::vector<Index> rested;
  for (const auto& [index, suspect] : suspects_) {
    if (Duration(job_.wall_ns()) >= suspect.rested) rested.push_back(index);
  }
  std::ranges::stable_partition(
      rested, [&](Index index) { return suspects_.at(index).record.losses() == 0; });
  return rested;
}

void Suspects::Add(Index index, const Loss& loss) {
  if (Has(index)) return;
  pb::Suspicion::Suspect& record = suspects_[index].record;
  record.set_index(index);
  record.set_loss(loss.id);
  ++(*job_.mutable_losses()->mutable_open())[loss.id];
}

void Suspects::Strike(Index index, const Loss& loss) {
  Suspect& suspect = suspects_.at(index);
  pb::Suspicion::Suspect& record = suspect.record;
  // The loss before now has an explanation, whatever becomes of its other suspects.
  auto& open = *job_.mutable_losses()->mutable_open();
  open.erase(record.loss());
  record.set_loss(loss.id);
  record.set_losses(record.losses() + 1);
  record.set_evidence(record.evidence() + (loss.witnessed ? kWitnessedEvidence : 1));
  open[loss.id] = 1;
  Rest(suspect);
}

uint32_t Suspects::Convict(Index index) {
  if (!Has(index)) return 0;
  const pb::Suspicion::Suspect& record = suspects_.at(index).record;
  if (record.evidence() < EvidenceNeeded(job_)) return 0;
  job_.mutable_losses()->mutable_open()->erase(record.loss());
  const uint32_t losses = record.losses();
  suspects_.erase(index);
  return losses;
}

void Suspects::Acquit(Index index) {
  const auto suspect = suspects_.extract(index);
  if (!suspect) return;
  auto& open = *job_.mutable_losses()->mutable_open();
  const auto loss = open.find(suspect.mapped().record.loss());
  if (loss == open.end() || --loss->second > 0) return;
  open.erase(loss);
  AddChance(job_);
}

bool Suspects::Excuse(Index index) {
  if (!Has(index) || suspects_.at(index).record.losses() > 0) return false;
  Acquit(index);
  return true;
}

pb::Suspicion Suspects::Stored() const {
  pb::Suspicion stored;
  stored.set_narrow(narrow_);
  for (const auto& [index, suspect] : suspects_) *stored.add_suspects() = suspect.record;
  return stored;
}

void Suspects::Rest(Suspect& suspect) const {
  suspect.rested =
      Duration(job_.wall_ns()) + kRest * suspect.record.evidence() / kWitnessedEvidence;
}

}  // namespace winnow
