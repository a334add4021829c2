// Host steps that other workers take for this one, and this one for them.
#include "worker/dispatcher.h"

namespace winnow {

void Dispatcher::AddFavour(std::unique_ptr<Errand> errand) {
  const std::shared_ptr<JobTurn> turn = TurnOf(pb::Lease());
  const auto batch =
      std::make_shared<Batch>(Batch{.flow = std::make_shared<Flow>(Flow{.turn = turn})});
  for_host_.Push(*turn, {batch, std::move(errand), std::nullopt, Errand::Need::kHost});
}

void Dispatcher::ForgetRemoteSlots() {
  for (auto& [job, remotes] : remotes_) remotes.slots = 0;
}

Dispatcher::Remotes Dispatcher::RemotesOf(const Batch& batch) const {
  const auto found = batch.shift ? remotes_.find(batch.shift->lease().job()) : remotes_.end();
  return found == remotes_.end() ? Remotes() : found->second;
}

void Dispatcher::AdmitRemote(std::vector<Task>& admitted) {
  if (remotes_.empty()) return;
  for_host_.Remove([&](Task& task) {
    if (RemotesOf(*task.batch).free() == 0 || !task.errand->portable()) return false;
    ++remotes_[task.batch->shift->lease().job()].busy;
    task.need = Errand::Need::kRemote;
    admitted.push_back(std::move(task));
    return true;
  });
}

}  // namespace winnow
