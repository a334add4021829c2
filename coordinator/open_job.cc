#include "coordinator/open_job.h"

#include <algorithm>

#include "coordinator/history.h"
#include "coordinator/scorer.h"
#include "core/arch.h"
#include "proto/convert.h"
#include "proto/outcome.h"

namespace winnow {

OpenJob::OpenJob(Store& store, pb::JobStatus& status, pb::Job job, std::mt19937_64& ids)
    : store_(store), job_(std::move(job)), account_{job_, status}, ids_(ids) {}

StatusOr<std::unique_ptr<OpenJob>> OpenJob::Load(Store& store, pb::JobStatus& status, pb::Job job,
                                                 std::mt19937_64& ids) {
  std::unique_ptr<OpenJob> open(new OpenJob(store, status, std::move(job), ids));
  ASSIGN_OR_RETURN(open->spaces_, SpacesOf(open->job_));
  std::map<std::string, std::vector<pb::Contest>> by_class;
  for (pb::Contest& record : store.Contests(status.record().id())) {
    by_class[Name(record.device_class())].push_back(std::move(record));
  }
  RETURN_IF_ERROR(store.status());
  for (auto& [name, records] : by_class) open->AddDivision(std::move(records));
  return open;
}

void OpenJob::Resume() {
  End(pb::JobRecord::RUNNING);
  resumed_ = true;
}

void OpenJob::End(pb::JobRecord::State state, const Status& error) {
  pb::JobRecord& record = *account_.status.mutable_record();
  record.set_state(state);
  record.set_error(Message(error));
  record.set_bad_input(IsBadInput(error));
  account_.status.clear_waiting_for();
  changed_ = true;
  for (const auto& division : divisions_) {
    for (const auto& contest : division->contests()) {
      contest->StandDown();
      touched_.push_back(contest.get());
    }
  }
}

void OpenJob::Offered(WorkerId worker, const pb::Hello& hello) {
  Lost(worker);
  seats_[worker] = {.name = hello.name(),
                    .devices = {hello.devices().begin(), hello.devices().end()}};
  ++unanswered_;
}

void OpenJob::Answered(WorkerId worker, const pb::Answer& answer) {
  const auto found = seats_.find(worker);
  if (found == seats_.end()) return;
  Seat& seat = found->second;
  if (!seat.answer) --unanswered_;
  seat.answer = answer;
  seat.accepted |= !answer.devices().empty();

  // A job that names no arch takes the classes of the first worker that can run it.
  const bool takes_any = job_.options().archs().empty() && divisions_.empty();
  for (const pb::Answer::Device& device : answer.devices()) {
    if (device.unfit().empty() && !Covers(device) && (takes_any || AsksFor(device))) Found(device);
  }
  Assign(seat);
  NoteLostCards(seat);
}

bool OpenJob::ToolsDiffer(WorkerId worker) const {
  const auto seat = seats_.find(worker);
  if (seat == seats_.end() || !seat->second.answer) return false;
  return std::ranges::any_of(seat->second.answer->devices(), [&](const pb::Answer::Device& device) {
    return device.unfit().empty() && Covers(device) && !seat->second.posts.contains(device.card());
  });
}

bool OpenJob::AsksFor(const pb::Answer::Device& device) const {
  return std::ranges::any_of(job_.options().archs(), [&](const std::string& arch) {
    return ArchMatches(arch, device.device_class().arch());
  });
}

bool OpenJob::Covers(const pb::Answer::Device& device) const {
  return std::ranges::any_of(divisions_, [&](const auto& one) { return one->IsClassOf(device); });
}

bool OpenJob::Lost(WorkerId worker) {
  auto seat = seats_.extract(worker);
  if (!seat) return false;
  if (!seat.mapped().answer) --unanswered_;
  Vacate(seat.mapped());
  return true;
}

std::optional<pb::Lease> OpenJob::Grant(WorkerId worker, const Demand& demand, Duration now,
                                        bool& again) {
  const auto seat = seats_.find(worker);
  if (seat == seats_.end() || !running()) return std::nullopt;
  const auto post = seat->second.posts.find(demand.card);
  if (post == seat->second.posts.end()) return std::nullopt;
  auto& [division, turns] = post->second;
  auto lease = division->Grant(demand, turns, now);
  if (!lease.ok()) End(pb::JobRecord::FAILED, lease.status());
  if (!lease.ok() || !*lease) {
    again |= division->restless();
    return std::nullopt;
  }
  changed_ |= account_.status.expected() == 0;
  touched_.push_back(Find((*lease)->contest()));
  return *std::move(lease);
}

bool OpenJob::Adopt(const pb::Lease& lease, Duration now) {
  const auto found = contests_.find(lease.contest());
  if (found == contests_.end() || found->second.contest->done()) return false;
  const Index size = found->second.contest->size();
  if (std::ranges::any_of(lease.indices(), [&](Index index) { return index >= size; }))
    return false;
  found->second.division->Adopt(*found->second.contest, lease, now);
  return true;
}

Contest* OpenJob::Find(uint64_t contest) {
  const auto found = contests_.find(contest);
  return found == contests_.end() ? nullptr : found->second.contest;
}

void OpenJob::Apply(const pb::Entry& entry) {
  const auto found = contests_.find(entry.contest());
  if (found == contests_.end()) return;
  const auto [contest, division] = found->second;
  if (entry.has_taint() && contest->Redo(entry.taint())) division->Revive(*contest);
  contest->Apply(entry, division->roster);
  if (touched_.empty() || touched_.back() != contest) touched_.push_back(contest);
  changed_ = true;
}

bool OpenJob::Serves(WorkerId worker, const std::string& card, uint64_t contest) const {
  const auto seat = seats_.find(worker);
  if (seat == seats_.end()) return false;
  const auto post = seat->second.posts.find(card);
  const auto member = contests_.find(contest);
  return post != seat->second.posts.end() && member != contests_.end() &&
         post->second.division == member->second.division;
}

bool OpenJob::Review(Duration now, bool more_may_come) {
  if (!running()) return false;
  pb::JobRecord& record = *account_.status.mutable_record();
  if (record.paused()) {
    reviewed_ = now;
    starved_since_.reset();
    return false;
  }
  record.set_wall_ns(record.wall_ns() + (now - reviewed_.value_or(now)).count());
  reviewed_ = now;
  if (resumed_ && unanswered_ == 0 && !seats_.empty()) {
    resumed_ = false;
    StartOverWhereToolsChanged();
  }
  bool moved = false;
  for (const auto& division : divisions_) {
    const StatusOr<bool> changed = division->Review(now);
    if (!changed.ok()) {
      End(pb::JobRecord::FAILED, changed.status());
      return false;
    }
    moved |= *changed;
  }
  changed_ |= moved;
  Conclude(now, more_may_come);
  return moved;
}

void OpenJob::Save() {
  for (Contest* contest : std::exchange(touched_, {})) contest->Save();
  if (!std::exchange(changed_, false)) return;
  uint64_t remaining = 0;
  for (const auto& division : divisions_) remaining += division->remaining();
  // One that has just been loaded knows less than was stored.
  const bool known = remaining > 0 || record().state() == pb::JobRecord::DONE;
  if (reviewed_ && known) account_.status.set_expected(Total(account_.status.tally()) + remaining);
  store_.Put(account_.status);
}

pb::Progress OpenJob::TakeProgress() {
  pb::Progress progress;
  *progress.mutable_status() = account_.status;
  progress.mutable_failed()->Swap(&account_.news);
  return progress;
}

void OpenJob::AddDivision(std::vector<pb::Contest> records) {
  std::vector<std::unique_ptr<Contest>> contests;
  for (pb::Contest& record : records) {
    const Space& space = spaces_.at(record.problem());
    contests.push_back(std::make_unique<Contest>(store_, account_, space, std::move(record)));
  }
  Division* division = divisions_.emplace_back(new Division(job_, std::move(contests))).get();
  for (const auto& contest : division->contests()) {
    contests_[contest->record().id()] = {contest.get(), division};
  }
}

void OpenJob::Found(const pb::Answer::Device& device) {
  std::vector<pb::Contest> records(job_.problems_size());
  for (uint32_t problem = 0; problem < records.size(); ++problem) {
    pb::Contest& contest = records[problem];
    // Random, so that an outbox from another store never matches.
    contest.set_id(ids_());
    contest.set_job(record().id());
    contest.set_problem(problem);
    *contest.mutable_device_class() = device.device_class();
    contest.set_environment(device.environment());
    contest.set_programs(device.programs());
    contest.set_method(device.method());
    if (problem == 0 && job_.kind() == pb::Job::BENCH) NoteLostProblems(store_, account_, contest);
    store_.Add(contest, LineageOf(job_, contest));
  }
  AddDivision(std::move(records));
}

void OpenJob::Assign(Seat& seat) {
  Vacate(seat);
  for (const pb::Answer::Device& device : seat.answer->devices()) {
    for (const auto& division : divisions_) {
      if (!division->Admits(device) || !device.unfit().empty()) continue;
      if (!seat.posts.try_emplace(device.card(), Post{division.get()}).second) continue;
      ++division->cards;
      ++division->roster[device.card()];
    }
  }
}

void OpenJob::Vacate(Seat& seat) {
  for (const auto& [card, post] : std::exchange(seat.posts, {})) {
    --post.division->cards;
    if (--post.division->roster[card] == 0) post.division->roster.erase(card);
  }
}

void OpenJob::StartOverWhereToolsChanged() {
  for (auto& [worker, seat] : seats_) {
    for (const pb::Answer::Device& device : seat.answer->devices()) {
      const auto stale = std::ranges::find_if(divisions_, [&](const auto& division) {
        return division->cards == 0 && division->IsClassOf(device) && !division->Admits(device);
      });
      if (stale == divisions_.end()) continue;
      Save();
      for (const auto& contest : (*stale)->contests()) {
        store_.Erase(contest->record());
        contests_.erase(contest->record().id());
      }
      divisions_.erase(stale);
      Found(device);
      for (auto& [other, other_seat] : seats_) Assign(other_seat);
      account_.status.clear_tally();
      for (const auto& [id, member] : contests_) {
        Merge(member.contest->record().tally(), *account_.status.mutable_tally());
      }
      changed_ = true;
    }
  }
}

}  // namespace winnow
