#include "worker/timesheet.h"

namespace winnow {

void Timesheet::Add(const std::string& card) {
  const auto [sheet, fresh] = cards_.try_emplace(card);
  if (fresh) sheet->second.spent[pb::Activity::IDLE] = wall_;
}

void Timesheet::Clock(Duration now) {
  now = std::max(now, now_.value_or(now));
  const Duration passed = now - now_.value_or(now);
  now_ = now;
  wall_ += passed;
  for (auto& [card, sheet] : cards_) sheet.spent[sheet.state] += passed;
  for (const auto& [key, flow] : flows_) flow->spent[flow->stance] += passed;
}

void Timesheet::Observe(bool hosting) {
  for (auto& [card, sheet] : cards_) sheet.state = pb::Activity::IDLE;
  for (const auto& [key, flow] : flows_) {
    if (flow->working > 0) cards_.at(key.second).state = pb::Activity::RUNNING;
  }
  for (const auto& [key, flow] : flows_) {
    if (flow->batches == 0) {
      flow->stance = Flow::kAbsent;
      continue;
    }
    Sheet& sheet = cards_.at(key.second);
    const bool taken = sheet.state == pb::Activity::RUNNING;
    const bool behind = flow->turn->hosting == 0 ? taken || hosting : taken && flow->waiting > 0;
    flow->stance = flow->working > 0 ? Flow::kRunning : behind ? Flow::kBehind : Flow::kCompiling;
    if (!taken) sheet.state = pb::Activity::COMPILING;
  }
}

pb::Activity Timesheet::Take() {
  pb::Activity activity;
  activity.set_wall_ns(wall_.count());
  for (const auto& [name, sheet] : cards_) {
    pb::Activity::Card& card = *activity.add_cards();
    card.set_card(name);
    card.set_running_ns(sheet.spent[pb::Activity::RUNNING].count());
    card.set_compiling_ns(sheet.spent[pb::Activity::COMPILING].count());
    card.set_idle_ns(sheet.spent[pb::Activity::IDLE].count());
    card.set_state(sheet.state);
  }
  pb::Activity::Job* job = nullptr;
  for (const auto& [key, flow] : flows_) {
    if (job == nullptr || job->job() != key.first) (job = activity.add_jobs())->set_job(key.first);
    const auto spent = std::exchange(flow->spent, {});
    job->set_running_ns(job->running_ns() + spent[Flow::kRunning].count());
    job->set_compiling_ns(job->compiling_ns() + spent[Flow::kCompiling].count());
    job->set_behind_ns(job->behind_ns() + spent[Flow::kBehind].count());
  }
  return activity;
}

}  // namespace winnow
