#include "coordinator/diagnosis.h"

#include <fmt/format.h>

namespace winnow {
namespace {

constexpr size_t kRivalsNamed = 3;
constexpr int kRefusalsListed = 20;
constexpr size_t kLongestRefusal = 500;

}  // namespace

void Diagnosis::Age(Duration elapsed) {
  if (!job_.running() || job_.record().paused()) {
    bottleneck_ = {};
    return;
  }
  const bool served = fleet_.LeasesOf(job_) > 0;
  const std::string rivals = !served || bottleneck_.shut_out() ? Rivals() : "";
  const auto unserved = rivals.empty() ? pb::JobStatus::WORKERS : pb::JobStatus::OTHER_JOBS;
  bottleneck_.Age(elapsed, served ? pb::JobStatus::UNKNOWN : unserved);
  behind_ = bottleneck_.shut_out() ? rivals : "";
}

void Diagnosis::ListRefusals() {
  pb::JobStatus& status = job_.status();
  status.clear_refusals();
  for (const auto& [id, worker] : fleet_.workers) {
    const auto found = worker.answers.find(job_.id());
    if (found == worker.answers.end()) continue;
    const pb::Answer& answer = found->second;
    if (answer.refusal().empty() && !job_.seating().ToolsDiffer(id)) continue;
    std::string why = answer.refusal().substr(0, kLongestRefusal);
    if (why.empty()) why = "its programs, compiler or driver are not those that the job began with";
    if (answer.compiles()) why = "it has no GPU, and offers to compile";
    status.add_refusals(fmt::format("{}: {}", worker.name(), why));
    if (status.refusals_size() == kRefusalsListed) return;
  }
}

void Diagnosis::Annotate() {
  pb::JobStatus& status = job_.status();
  status.clear_bottleneck();
  if (!job_.running()) return;
  if (job_.record().paused()) {
    status.set_waiting_for(fmt::format("`winnow resume {}`, since it is paused", job_.id()));
  } else if (status.waiting_for().empty() || fleet_.LeasesOf(job_) > 0) {
    status.set_bottleneck(bottleneck_.verdict());
    if (status.waiting_for().empty() && !behind_.empty()) {
      status.set_waiting_for("its turn, behind " + behind_);
    }
  } else {
    status.set_bottleneck(pb::JobStatus::WORKERS);
    if (fleet_.drained.empty()) return;
    status.mutable_waiting_for()->append("; some workers are drained, as `winnow workers` shows");
  }
}

// The other jobs that hold leases on workers that would run this one.
std::string Diagnosis::Rivals() const {
  std::map<std::pair<int64_t, uint64_t>, const pb::JobRecord*> rivals;  // The most urgent first.
  for (const auto& [id, worker] : fleet_.workers) {
    const auto answer = worker.answers.find(job_.id());
    if (answer == worker.answers.end() || answer->second.devices().empty()) continue;
    for (const uint64_t lease : worker.leases) {
      const pb::JobRecord& rival = fleet_.leases().at(lease).job->record();
      if (rival.id() != job_.id()) rivals[{-int64_t{rival.priority()}, rival.id()}] = &rival;
    }
  }
  std::vector<std::string> named;
  for (const auto& [rank, rival] : rivals) {
    if (named.size() == kRivalsNamed) {
      named.emplace_back("others");
      break;
    }
    named.push_back(
        fmt::format("job {} ({}, priority {})", rival->id(), rival->name(), rival->priority()));
  }
  return fmt::to_string(fmt::join(named, ", "));
}

}  // namespace winnow
