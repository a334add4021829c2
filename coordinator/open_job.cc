#include "coordinator/open_job.h"

#include <algorithm>

#include "proto/convert.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr Duration kDefaultPatience = std::chrono::hours(1);
constexpr int kMostLostCards = 64;

bool HasFailedCase(const pb::Job& job, const pb::Tally& tally) {
  uint64_t harmless = CountOf(tally, pb::OK) + CountOf(tally, pb::INAPPLICABLE);
  if (job.tolerated_timeout_rate() > 0) harmless += CountOf(tally, pb::TIMEOUT);
  return Total(tally) > harmless;
}

}  // namespace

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
  for (const auto& [id, member] : contests_) {
    member.contest->StandDown();
    touched_.push_back(member.contest);
  }
}

void OpenJob::Answered(WorkerId worker, const pb::Answer& answer) {
  const std::string* name = seating_.NameOf(worker);
  if (name == nullptr) return;
  // A job that names no arch takes the classes of the first worker that can run it.
  const bool takes_any = job_.options().archs().empty() && divisions_.empty();
  for (const pb::Answer::Device& device : answer.devices()) {
    if (!device.unfit().empty()) {
      NoteLostCard(*name, device);
    } else if (!seating_.Covers(device) && (takes_any || seating_.AsksFor(device))) {
      Found(device);
    }
  }
  seating_.Answered(worker, answer);
}

std::optional<pb::Lease> OpenJob::Grant(WorkerId worker, const Demand& demand, Duration now,
                                        bool& again) {
  Seating::Post* post = seating_.PostOf(worker, demand.card);
  if (post == nullptr || !running()) return std::nullopt;
  Division& division = *post->division;
  auto granted = division.Grant(demand, post->turns, now);
  if (!granted.ok()) End(pb::JobRecord::FAILED, granted.status());
  if (!granted.ok() || !*granted) {
    again |= division.restless();
    return std::nullopt;
  }
  pb::Lease& lease = **granted;
  lease.set_reach(division.reach());
  changed_ |= account_.status.expected() == 0;
  touched_.push_back(Find(lease.contest()));
  return std::move(lease);
}

bool OpenJob::Adopt(const pb::Lease& lease, Duration now) {
  const auto found = contests_.find(lease.contest());
  if (found == contests_.end() || found->second.contest->done()) return false;
  const Index size = found->second.contest->policy().size();
  if (std::ranges::any_of(lease.indices(), [&](Index index) { return index >= size; }))
    return false;
  found->second.division->Adopt(*found->second.contest, lease, now);
  return true;
}

Contest* OpenJob::Find(uint64_t contest) {
  const auto found = contests_.find(contest);
  return found == contests_.end() ? nullptr : found->second.contest;
}

void OpenJob::Apply(pb::Entry& entry) {
  const auto found = contests_.find(entry.contest());
  if (found == contests_.end()) return;
  const auto [contest, division] = found->second;
  if (entry.has_taint() && contest->Redo(entry.taint())) division->Revive(*contest);
  contest->Apply(entry, division->roster);
  if (touched_.empty() || touched_.back() != contest) touched_.push_back(contest);
  changed_ = true;
}

bool OpenJob::Serves(WorkerId worker, const std::string& card, uint64_t contest) {
  const Seating::Post* post = seating_.PostOf(worker, card);
  const auto member = contests_.find(contest);
  return post != nullptr && member != contests_.end() && post->division == member->second.division;
}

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
  for (const auto& [id, member] : contests_) {
    explained |= member.contest->BlameCrash(loss);
    touched_.push_back(member.contest);
  }
  if (!explained) CloseIfUnsuspected(loss.id, *account_.status.mutable_record());
  changed_ = true;
}

size_t OpenJob::WaitingSuspects(WorkerId worker, const std::string& card) {
  const Seating::Post* post = seating_.PostOf(worker, card);
  return post == nullptr || !running() ? 0 : post->division->WaitingSuspects();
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
  if (resumed_ && seating_.all_heard()) {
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

void OpenJob::Save(int64_t unix_ms) {
  account_.unix_ms = unix_ms;
  if (!running()) account_.status.mutable_record()->set_ended_unix_ms(unix_ms);
  for (Contest* contest : std::exchange(touched_, {})) contest->Save();
  if (!std::exchange(changed_, false)) return;
  uint64_t remaining = 0;
  for (const auto& division : divisions_) remaining += division->remaining();
  // One that has just been loaded knows less than was stored.
  const bool known = remaining > 0 || record().state() == pb::JobRecord::DONE;
  const uint64_t done = Total(account_.status.tally());
  const uint64_t expected = account_.status.expected();
  if (reviewed_ && known) account_.status.set_expected(done + remaining);
  if (!known && expected != 0) account_.status.set_expected(std::max(expected, done));
  store_.Put(account_.status);
}

pb::Progress OpenJob::TakeProgress() {
  pb::Progress progress;
  *progress.mutable_status() = account_.status;
  progress.mutable_failed()->Swap(&account_.news);
  return progress;
}

Division& OpenJob::AddDivision(std::vector<pb::Contest> records) {
  std::vector<std::unique_ptr<Contest>> contests;
  for (pb::Contest& record : records) {
    const Space& space = spaces_.at(record.problem());
    contests.push_back(std::make_unique<Contest>(store_, account_, space, std::move(record)));
  }
  Division* division = divisions_.emplace_back(new Division(job_, std::move(contests))).get();
  for (const auto& contest : division->contests()) {
    contests_[contest->record().id()] = {contest.get(), division};
  }
  return *division;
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
  }
  for (const auto& contest : AddDivision(std::move(records)).contests()) contest->Found();
}

void OpenJob::NoteLostCard(const std::string& worker, const pb::Answer::Device& device) {
  pb::JobRecord& record = *account_.status.mutable_record();
  std::string note = fmt::format("{}: {}", worker, Complaint(device));
  if (record.lost_cards_size() >= kMostLostCards) return;
  if (std::ranges::count(record.lost_cards(), note) != 0) return;
  record.add_lost_cards(std::move(note));
  changed_ = true;
}

void OpenJob::StartOverWhereToolsChanged() {
  // From the back, since a new division goes there.
  for (size_t at = divisions_.size(); at-- > 0;) {
    const pb::Answer::Device* successor = seating_.SuccessorFor(*divisions_[at]);
    if (successor == nullptr) continue;
    Save(account_.unix_ms);
    for (const auto& contest : divisions_[at]->contests()) {
      store_.Erase(contest->record());
      contests_.erase(contest->record().id());
    }
    divisions_.erase(divisions_.begin() + static_cast<ptrdiff_t>(at));
    Found(*successor);
    seating_.Reseat();
    account_.status.clear_tally();
    for (const auto& [id, member] : contests_) {
      Merge(member.contest->record().tally(), *account_.status.mutable_tally());
    }
    changed_ = true;
  }
}

void OpenJob::Abandon() {
  Save(account_.unix_ms);
  reviewed_.reset();  // So that `expected` goes on counting what was left out.
  for (const auto& [id, member] : contests_) member.contest->Abandon();
  End(pb::JobRecord::DONE);
}

void OpenJob::Conclude(Duration now, bool more_may_come) {
  if (job_.options().fail_fast() && HasFailedCase(job_, account_.status.tally())) {
    Abandon();
    return;
  }
  const std::string lacking = seating_.Lacking();
  const Status refusal = lacking.empty() ? OkStatus() : seating_.Refusal();
  const bool all_heard = seating_.all_heard();
  const std::string wanted =
      refusal.ok() ? lacking : fmt::format("{} ({})", lacking, Message(refusal));
  account_.status.set_waiting_for(more_may_come || all_heard ? wanted : "");
  const auto busy = [](const auto& division) { return !division->done() && division->cards > 0; };
  if (lacking.empty() || std::ranges::any_of(divisions_, busy)) {
    starved_since_.reset();
    const auto done = [](const auto& division) { return division->done(); };
    // A worker that has yet to answer may bring another class of an arch that was asked for.
    const bool complete = !seating_.awaits_answers() || job_.options().archs().empty();
    if (complete && std::ranges::all_of(divisions_, done)) End(pb::JobRecord::DONE);
    return;
  }

  starved_since_ = starved_since_.value_or(now);
  const uint64_t asked = job_.options().patience_ns();
  const bool hopeless = all_heard && (!more_may_come || IsBadInput(refusal));
  if (hopeless || now - *starved_since_ >= (asked != 0 ? Duration(asked) : kDefaultPatience)) {
    // A refusal is the whole reason only if no other worker could have come.
    End(pb::JobRecord::FAILED,
        hopeless && !refusal.ok() ? refusal : Broken("the job lacks {}", wanted));
  }
}

}  // namespace winnow
