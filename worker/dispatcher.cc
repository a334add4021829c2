#include "worker/dispatcher.h"

#include <algorithm>

namespace winnow {
namespace {

using namespace std::chrono_literals;
using Need = Errand::Need;

constexpr int kStock = 2;  // Leases.
constexpr size_t kMaxLookahead = 512;

}  // namespace

void Dispatcher::Ask(const std::string& card) {
  cards_[card].wants = false;
  timesheet_.Add(card);
}

void Dispatcher::AskAll() {
  for (auto& [card, told] : cards_) told = {};
  restocked_ = true;
}

std::vector<std::string> Dispatcher::TakeWants() {
  std::vector<std::string> cards;
  for (auto& [card, told] : cards_) {
    if (told.wants) continue;
    int stock = 0;
    for (const auto& [id, batch] : batches_) {
      if (batch->lease().card() == card) stock += batch->shift->stock(batch->all_begun());
    }
    told.wants = stock < kStock;
    if (told.wants) cards.push_back(card);
  }
  return cards;
}

std::vector<pb::Backlog> Dispatcher::TakeBacklogs() {
  std::vector<pb::Backlog> backlogs;
  if (!std::exchange(restocked_, false)) return backlogs;
  for (auto& [card, told] : cards_) {
    std::vector<uint64_t> stock;
    for (const auto& batch : stocked_) {
      if (batch->lease().card() == card) stock.push_back(batch->lease().job());
    }
    if (stock.size() < kStock) continue;
    // The first is being used up, and its job may have the next one ready.
    std::set<uint64_t> jobs(stock.begin() + 1, stock.end());
    if (jobs == told.backlog) continue;
    backlogs.emplace_back().set_card(card);
    backlogs.back().mutable_jobs()->Add(jobs.begin(), jobs.end());
    told.backlog = std::move(jobs);
  }
  return backlogs;
}

void Dispatcher::Add(std::unique_ptr<Shift> shift) {
  const pb::Lease& lease = shift->lease();
  std::shared_ptr<Flow>& flow = flows_[{lease.job(), lease.card()}];
  if (!flow) flow = std::make_shared<Flow>(Flow{.turn = TurnOf(lease)});
  flow->turn->priority = lease.priority();
  ++flow->batches;
  const auto batch = std::make_shared<Batch>(Batch{std::move(shift), flow});
  batches_[lease.id()] = batch;
  stocked_.push_back(batch);
  restocked_ = true;
  if (auto& backlog = cards_[lease.card()].backlog; !backlog.empty()) backlog.insert(lease.job());
  Ask(lease.card());
  if (auto opening = batch->shift->Opening()) Start(batch, std::move(opening), std::nullopt);
}

void Dispatcher::AddFavour(std::unique_ptr<Errand> errand) {
  const auto flow = std::make_shared<Flow>(Flow{.turn = TurnOf(pb::Lease())});
  usher_.Queue({std::make_shared<Batch>(Batch{.flow = flow}), std::move(errand), {}, Need::kHost});
}

void Dispatcher::Prioritise(const pb::Urgency& urgency) {
  const auto turn = turns_.find(urgency.job());
  if (turn != turns_.end()) turn->second->priority = urgency.priority();
  restocked_ = true;
}

std::optional<pb::Entry> Dispatcher::Recall(uint64_t id) {
  const auto found = batches_.find(id);
  if (found == batches_.end()) return std::nullopt;
  const std::shared_ptr<Batch> batch = found->second;
  const pb::Lease& lease = batch->lease();
  if (lease.purpose() == pb::Lease::FINAL) return std::nullopt;
  pb::Entry entry;
  entry.set_contest(lease.contest());
  entry.set_lease(id);
  while (!batch->all_begun()) entry.add_handed_back(lease.indices(batch->begun++));
  restocked_ |= stocked_.remove(batch) > 0;
  Discard([&](const Task& task) {
    const bool untimed = task.batch == batch && task.index && task.need == Need::kDevice &&
                         task.device == 0ns && !task.errand->alone() &&
                         timesheet_.now() - task.queued >= task.host;
    if (untimed) entry.add_handed_back(*task.index);
    return untimed;
  });
  EndIfDone(batch);
  return entry.handed_back().empty() ? std::nullopt : std::optional(entry);
}

void Dispatcher::Drop(std::optional<uint64_t> job) {
  std::erase_if(flows_, [&](const auto& flow) { return !job || flow.first.first == *job; });
  usher_.Forget(job);
  std::erase_if(turns_, [&](const auto& turn) { return !job || turn.first == *job; });
  DropLeases([&](const pb::Lease& lease) { return !job || lease.job() == *job; });
}

void Dispatcher::DropLeases(const std::function<bool(const pb::Lease&)>& unwanted) {
  std::erase_if(batches_, [&](const auto& entry) {
    const std::shared_ptr<Batch>& batch = entry.second;
    if (!unwanted(batch->lease())) return false;
    batch->stop.request_stop();
    stocked_.remove(batch);
    trash_.push_back({batch});
    return true;
  });
  restocked_ = true;
  Discard([](const Task& task) { return task.batch->stop.stop_requested(); });
}

std::vector<pb::Lease> Dispatcher::Held() const {
  std::vector<pb::Lease> leases;
  for (const auto& [id, batch] : batches_) {
    leases.emplace_back(batch->lease()).clear_priors();
    leases.back().clear_configs();
  }
  return leases;
}

std::vector<Task> Dispatcher::Admit(Duration now) {
  Clock(now);
  BeginCandidates();
  std::vector<Task> admitted = usher_.Admit(now);
  timesheet_.Observe(usher_.hosting());
  return admitted;
}

void Dispatcher::Finish(Task task, Duration elapsed) {
  usher_.Finish(task, elapsed);
  Queue(std::move(task));
  for (Task& parked : usher_.TakeParked()) Queue(std::move(parked));
}

std::shared_ptr<JobTurn> Dispatcher::TurnOf(const pb::Lease& lease) {
  std::shared_ptr<JobTurn>& turn = turns_[lease.job()];
  if (turn) return turn;
  const auto submitter = submitters_.try_emplace(lease.submitter(), SubmitterTurn{Usage(floor_)});
  return turn = std::make_shared<JobTurn>(lease.job(), submitter.first->second);
}

void Dispatcher::Start(const std::shared_ptr<Batch>& batch, std::unique_ptr<Errand> errand,
                       std::optional<Index> index) {
  ++batch->live;
  Queue({batch, std::move(errand), index});
}

void Dispatcher::Queue(Task task) {
  if (task.batch->stop.stop_requested() || !task.batch->shift) {
    trash_.push_back(std::move(task));
    return;
  }
  task.need = task.errand ? task.errand->need() : Need::kDone;
  task.queued = timesheet_.now();
  if (task.need == Need::kDone) {
    Retire(std::move(task));
  } else {
    usher_.Queue(std::move(task));
  }
}

void Dispatcher::Retire(Task task) {
  Batch& batch = *task.batch;
  --batch.live;
  if (batch.ending) {
    --batch.flow->batches;
    batches_.erase(batch.lease().id());
    trash_.push_back(std::move(task));
    return;
  }
  if (task.index && batch.lease().purpose() != pb::Lease::FINAL) {
    batch.flow->host.Add(task.host);
    batch.flow->device.Add(task.device);
    if (task.device > 0ns) batch.flow->quickest = std::min(batch.flow->quickest, task.device);
  }
  EndIfDone(task.batch);
}

void Dispatcher::EndIfDone(const std::shared_ptr<Batch>& batch) {
  if (batch->ending || batch->live > 0 || !batch->all_begun()) return;
  batch->ending = true;
  const Flow& flow = *batch->flow;
  const Duration pace =
      std::max({flow.host.value / static_cast<int64_t>(usher_.SlotsFor(*batch)),
                flow.device.value / batch->shift->placement().shares, Duration(1)});
  Start(batch, batch->shift->Ending(pace), std::nullopt);
}

void Dispatcher::Discard(const std::function<bool(const Task&)>& unwanted) {
  for (Task& task : usher_.TakeIf(unwanted)) {
    --task.batch->live;
    trash_.push_back(std::move(task));
  }
}

void Dispatcher::BeginCandidates() {
  // Within a job, the card that has the fewest slots goes first. Otherwise one that could use them
  // all starves those that need few, and their long timings are left for the end.
  const auto sooner = [](const auto& one, const auto& other) {
    if (one->flow->turn == other->flow->turn) return one->flow->hosting < other->flow->hosting;
    return one->flow->turn->rank() < other->flow->turn->rank();
  };
  if (!std::ranges::is_sorted(stocked_, sooner)) stocked_.sort(sooner);
  const size_t begun = stocked_.remove_if([&](const std::shared_ptr<Batch>& batch) {
    const size_t lookahead = Lookahead(*batch);
    while (!batch->all_begun() && batch->flow->waiting < lookahead && usher_.HasRoomFor(*batch)) {
      const Index index = batch->lease().indices(batch->begun++);
      if (auto errand = batch->shift->Begin(index)) Start(batch, std::move(errand), index);
    }
    EndIfDone(batch);
    return batch->all_begun();
  });
  restocked_ |= begun > 0;
}

// How many candidates may be ready and waiting for the card.
//
// A second of the card's work keeps it fed. But a tune that waits for compiles over all may wait
// for the card for a while, as problems are set up and their first heats are long, and the slots
// must go on through that. So they go further, as far as the lease's reach allows. There is a
// limit, since whatever a lost worker held is suspect and must run alone.
size_t Dispatcher::Lookahead(const Batch& batch) const {
  const Flow& flow = *batch.flow;
  const Placement& placement = batch.shift->placement();
  if (!flow.uses_host) return 2 * placement.shares;
  if (placement.kind == Placement::Kind::kHost) return Usher::kSoloPerSlot * slots_;
  if (flow.device.value <= 0ns) return kMaxLookahead;
  const auto covering = [&](Duration time, Duration each) {
    return std::clamp<size_t>((time + 2 * flow.host.value) / each, 2, kMaxLookahead);
  };
  const size_t near = covering(1s, flow.device.value);
  // A final that had less room than heats would never begin while any are left.
  const pb::Lease::Purpose purpose = batch.lease().purpose();
  if (purpose != pb::Lease::HEATS && purpose != pb::Lease::FINAL) return placement.shares * near;
  const bool early = flow.device.count < RecentMean::kWindow;
  const size_t far = covering(5s, early ? flow.quickest : flow.device.value);
  return placement.shares * std::max(near, std::min<size_t>(far, batch.lease().reach()));
}

}  // namespace winnow
