// Where the time of each card, and of each job on it, goes.
#include "worker/dispatcher.h"

namespace winnow {

void Dispatcher::Clock(Duration now) {
  now = std::max(now, now_.value_or(now));
  const Duration passed = now - now_.value_or(now);
  now_ = now;
  wall_ += passed;
  for (auto& [card, lane] : lanes_) lane.spent[lane.state] += passed;
  for (auto& [key, flow] : flows_) flow->spent[flow->stance] += passed;
}

pb::Activity Dispatcher::TakeActivity() {
  pb::Activity activity;
  activity.set_wall_ns(wall_.count());
  for (const auto& [name, lane] : lanes_) {
    pb::Activity::Card& card = *activity.add_cards();
    card.set_card(name);
    card.set_running_ns(lane.spent[pb::Activity::RUNNING].count());
    card.set_compiling_ns(lane.spent[pb::Activity::COMPILING].count());
    card.set_idle_ns(lane.spent[pb::Activity::IDLE].count());
    card.set_state(lane.state);
  }
  pb::Activity::Job* job = nullptr;
  for (auto& [key, flow] : flows_) {
    if (job == nullptr || job->job() != key.first) (job = activity.add_jobs())->set_job(key.first);
    const auto spent = std::exchange(flow->spent, {});
    job->set_running_ns(job->running_ns() + spent[Flow::kRunning].count());
    job->set_compiling_ns(job->compiling_ns() + spent[Flow::kCompiling].count());
    job->set_behind_ns(job->behind_ns() + spent[Flow::kBehind].count());
  }
  return activity;
}

// Decides what the time until the next Admit counts as.
void Dispatcher::TakeStock() {
  for (auto& [card, lane] : lanes_) {
    lane.state = lane.working > 0 ? pb::Activity::RUNNING : pb::Activity::IDLE;
  }
  for (auto& [key, flow] : flows_) {
    if (flow->batches == 0) {
      flow->stance = Flow::kAbsent;
      continue;
    }
    Lane& lane = LaneOf(key.second);
    const bool taken = lane.working > 0;
    const bool behind =
        flow->turn->hosting == 0 ? taken || hosting_ > 0 : taken && flow->waiting > 0;
    flow->stance = flow->working > 0 ? Flow::kRunning : behind ? Flow::kBehind : Flow::kCompiling;
    if (!taken) lane.state = pb::Activity::COMPILING;
  }
}

}  // namespace winnow
