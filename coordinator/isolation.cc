#include "coordinator/isolation.h"

#include <algorithm>

namespace winnow {

Isolation::Turn Isolation::TurnOf(WorkerId worker, const std::string& card, OpenJob& job,
                                  bool idle) {
  const uint64_t id = job.id();
  if (const auto cell = cells_.find(worker); cell != cells_.end()) {
    const bool its_turn = idle && cell->second.job == id && cell->second.card == card;
    return its_turn ? Turn::kSuspect : Turn::kWait;
  }
  const size_t suspects = job.WaitingSuspects(worker, card);
  if (suspects == 0) return Turn::kUsual;
  if (idle) return Turn::kSuspect;
  const auto is_for_it = [&](const auto& cell) { return cell.second.job == id; };
  if (std::cmp_less_equal(suspects, std::ranges::count_if(cells_, is_for_it))) return Turn::kUsual;
  cells_[worker] = {.job = id, .card = card};
  return Turn::kWait;
}

void Isolation::Heard(WorkerId worker) {
  if (const auto cell = cells_.find(worker); cell != cells_.end()) cell->second.heard = true;
}

bool Isolation::Witnessed(WorkerId worker) const {
  const auto cell = cells_.find(worker);
  return cell == cells_.end() || cell->second.heard;
}

void Isolation::Released(WorkerId worker, uint64_t lease) {
  const auto cell = cells_.find(worker);
  if (cell != cells_.end() && cell->second.lease == lease) cells_.erase(cell);
}

void Isolation::Review(
    const std::function<bool(WorkerId, uint64_t job, const std::string& card)>& in_vain) {
  std::erase_if(cells_, [&](const auto& entry) {
    const auto& [worker, cell] = entry;
    return cell.lease == 0 && in_vain(worker, cell.job, cell.card);
  });
}

}  // namespace winnow
