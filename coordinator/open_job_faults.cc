// What a job does about lost workers and sick cards.
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/open_job.h"

namespace winnow {
namespace {

constexpr int kMostLostCards = 64;

}  // namespace

void OpenJob::Blame(const std::vector<Holding>& holdings, bool witnessed) {
  if (!running()) return;
  const Loss loss{ids_(), witnessed};
  bool explained = false;
  for (const Holding& holding : holdings) {
    Contest* contest = Find(holding.contest);
    if (contest == nullptr) continue;
    explained |= contest->Blame(holding.lease, loss);
    touched_.push_back(contest);
  }
  if (!explained) CloseIfUnsuspected(loss.id, *account_.status.mutable_record());
  changed_ = true;
}

void OpenJob::BlameCrash() {
  const Loss loss{ids_()};
  bool explained = false;
  for (const auto& division : divisions_) {
    for (const auto& contest : division->contests()) {
      const std::optional<bool> blamed = contest->BlameCrash(loss);
      if (blamed) touched_.push_back(contest.get());
      explained |= blamed.value_or(false);
    }
  }
  if (!explained) CloseIfUnsuspected(loss.id, *account_.status.mutable_record());
  changed_ = true;
}

size_t OpenJob::WaitingSuspects(WorkerId worker, const std::string& card) const {
  const auto seat = seats_.find(worker);
  if (seat == seats_.end() || !running()) return 0;
  const auto post = seat->second.posts.find(card);
  return post == seat->second.posts.end() ? 0 : post->second.division->WaitingSuspects();
}

void OpenJob::NoteLostCards(const Seat& seat) {
  pb::JobRecord& record = *account_.status.mutable_record();
  for (const pb::Answer::Device& device : seat.answer->devices()) {
    if (device.unfit().empty() || record.lost_cards_size() >= kMostLostCards) continue;
    std::string note = fmt::format("{}: {}", seat.name, Complaint(device));
    if (std::ranges::count(record.lost_cards(), note) != 0) continue;
    record.add_lost_cards(std::move(note));
    changed_ = true;
  }
}

std::string OpenJob::Complaint(const pb::Answer::Device& device) {
  return fmt::format("{} {}: {}", device.card(),
                     device.quarantined() ? "is quarantined" : "has left this job", device.unfit());
}

}  // namespace winnow
