// When a job is over: done, stopped by --fail-fast, or for want of workers.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "coordinator/open_job.h"
#include "core/arch.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr Duration kDefaultPatience = std::chrono::hours(1);

bool HasFailedCase(const pb::Job& job, const pb::Tally& tally) {
  uint64_t harmless = CountOf(tally, pb::OK) + CountOf(tally, pb::INAPPLICABLE);
  if (job.tolerated_timeout_rate() > 0) harmless += CountOf(tally, pb::TIMEOUT);
  return Total(tally) > harmless;
}

}  // namespace

std::string OpenJob::Lacking() const {
  std::vector<std::string> lacks;
  for (const std::string& arch : job_.options().archs()) {
    const auto matches = [&](const auto& division) {
      return ArchMatches(arch, division->sample().device_class().arch());
    };
    if (std::ranges::none_of(divisions_, matches)) lacks.push_back("a worker with a " + arch);
  }
  if (lacks.empty() && divisions_.empty()) lacks.emplace_back("a worker that can run it");
  // A class that was asked for is not let off because its workers have turned the job down.
  std::set<std::string> refused;
  for (const auto& [worker, seat] : seats_) {
    if (!lacks.empty() || !seat.answer || seat.answer->refusal().empty()) continue;
    for (const pb::Answer::Device& device : seat.devices) {
      if (AsksFor(device) && !Covers(device)) refused.insert(Name(device.device_class()));
    }
  }
  for (const std::string& name : refused) lacks.push_back("a worker with a " + name);
  for (const auto& division : divisions_) {
    if (division->done() || division->cards > 0) continue;
    lacks.push_back(fmt::format("a worker with a {} and the tools that it began with",
                                Name(division->sample().device_class())));
  }
  const auto& pools = job_.options().pools();
  const bool usual = pools.empty() || (pools.size() == 1 && pools[0] == "default");
  if (lacks.empty() || usual) return fmt::to_string(fmt::join(lacks, "; "));
  return fmt::format("{}, in the pool {}", fmt::join(lacks, "; "), fmt::join(pools, " or "));
}

Status OpenJob::Refusal() const {
  Status refusal;
  for (const auto& [worker, seat] : seats_) {
    if (!seat.answer || IsBadInput(refusal)) continue;
    for (const pb::Answer::Device& device : seat.answer->devices()) {
      if (!device.unfit().empty()) refusal = At(seat.name, Broken("{}", Complaint(device)));
    }
    if (seat.answer->refusal().empty()) continue;
    // If others could run the job, what this worker cannot even open is not the job's fault.
    refusal = seat.answer->bad_input() && (seat.accepted || divisions_.empty())
                  ? BadInput("{}", seat.answer->refusal())
                  : At(seat.name, Broken("{}", seat.answer->refusal()));
  }
  return refusal;
}

void OpenJob::Conclude(Duration now, bool more_may_come) {
  if (job_.options().fail_fast() && HasFailedCase(job_, account_.status.tally())) {
    Save();
    reviewed_.reset();  // So that `expected` goes on counting what was left out.
    for (const auto& [id, member] : contests_) {
      member.contest->Abandon();
      touched_.push_back(member.contest);
    }
    End(pb::JobRecord::DONE);
    return;
  }
  const std::string lacking = Lacking();
  const Status refusal = lacking.empty() ? OkStatus() : Refusal();
  const bool all_heard = unanswered_ == 0 && !seats_.empty();
  if (lacking.empty() || !(more_may_come || all_heard)) {
    account_.status.clear_waiting_for();
  } else {
    account_.status.set_waiting_for(
        refusal.ok() ? lacking : fmt::format("{} ({})", lacking, Message(refusal)));
  }
  const auto busy = [](const auto& division) { return !division->done() && division->cards > 0; };
  if (lacking.empty() || std::ranges::any_of(divisions_, busy)) {
    starved_since_.reset();
    const auto done = [](const auto& division) { return division->done(); };
    // A worker that has yet to answer may bring another class of an arch that was asked for.
    const bool complete = unanswered_ == 0 || job_.options().archs().empty();
    if (complete && std::ranges::all_of(divisions_, done)) End(pb::JobRecord::DONE);
    return;
  }

  starved_since_ = starved_since_.value_or(now);
  const uint64_t asked = job_.options().patience_ns();
  const bool hopeless = all_heard && (!more_may_come || IsBadInput(refusal));
  if (hopeless || now - *starved_since_ >= (asked != 0 ? Duration(asked) : kDefaultPatience)) {
    End(pb::JobRecord::FAILED, refusal.ok() ? Broken("the job lacks {}", lacking) : refusal);
  }
}

}  // namespace winnow
