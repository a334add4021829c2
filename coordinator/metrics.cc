#include "coordinator/metrics.h"

#include <absl/strings/ascii.h>

#include <map>

#include "coordinator/rights.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

// Values by their labels. Those that come to the same labels add up.
using Samples = std::map<std::string, double>;

// Names come from workers, and may be any bytes.
std::string Label(std::string_view name, std::string value) {
  for (char& c : value) {
    if (!absl::ascii_isprint(c) || c == '"' || c == '\\') c = '?';
  }
  return fmt::format("{}=\"{}\"", name, value);
}

void Append(std::string_view name, std::string_view help, const Samples& samples,
            std::string& text) {
  text += fmt::format("# HELP winnow_{0} {1}\n# TYPE winnow_{0} {2}\n", name, help,
                      name.ends_with("_total") ? "counter" : "gauge");
  for (const auto& [labels, value] : samples) {
    text += fmt::format("winnow_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  }
}

void AppendJobs(const JobBook& book, const pb::Grant& grant, std::string& text) {
  Samples jobs;
  for (int state = 0; state < pb::JobRecord::State_ARRAYSIZE; ++state) {
    jobs[Label("state", Name(static_cast<pb::JobRecord::State>(state)))] = 0;
  }
  pb::Tally tally;
  double remaining = 0;
  double waiting = 0;
  for (const auto& [id, job] : book.all()) {
    if (!CheckSees(grant, job.record()).ok()) continue;
    ++jobs[Label("state", Name(job.record().state()))];
    Merge(job.tally(), tally);
    if (job.record().state() != pb::JobRecord::RUNNING) continue;
    remaining += static_cast<double>(job.expected() - std::min(job.expected(), Total(job.tally())));
    waiting += job.waiting_for().empty() ? 0 : 1;
  }
  Samples candidates;
  for (int number = 0; number < pb::Outcome_ARRAYSIZE; ++number) {
    const auto outcome = static_cast<pb::Outcome>(number);
    candidates[Label("outcome", Name(outcome))] = static_cast<double>(CountOf(tally, outcome));
  }
  Append("jobs", "Jobs in the store.", jobs, text);
  Append("jobs_waiting", "Running jobs that lack something.", {{"", waiting}}, text);
  Append("candidates", "Candidates of the jobs in the store.", candidates, text);
  Append("candidates_remaining", "Of the running jobs; an estimate.", {{"", remaining}}, text);
}

void AppendWorkers(const pb::WorkerList& list, const pb::Grant& grant, std::string& text) {
  Samples workers;
  Samples seconds;
  Samples quarantined;
  std::map<std::string, int> namesakes;
  for (const pb::WorkerStatus& worker : list.workers()) {
    if (!worker.connected() || !Sees(grant, worker)) continue;
    const std::string pool = Label("pool", worker.pool());
    ++workers[pool + "," +
              Label("state", absl::AsciiStrToLower(pb::WorkerStatus::State_Name(worker.state())))];
    const int count = ++namesakes[worker.name()];
    const std::string name = worker.name() + (count == 1 ? "" : fmt::format("#{}", count));
    for (const pb::WorkerStatus::Card& card : worker.cards()) {
      const pb::Activity::Card& time = card.activity();
      const std::string labels =
          fmt::format("{},{},{},{}", pool, Label("worker", name), Label("card", time.card()),
                      Label("arch", card.device_class().arch()));
      for (const auto& [state, ns] :
           {std::pair("running", time.running_ns()), std::pair("compiling", time.compiling_ns()),
            std::pair("idle", time.idle_ns())}) {
        seconds[labels + "," + Label("state", state)] += static_cast<double>(ns) / 1e9;
      }
      quarantined[labels] = card.quarantine().empty() ? 0 : 1;
    }
  }
  Append("workers", "Connected workers.", workers, text);
  Append("device_seconds_total", "Time running, waiting for compiles and idle.", seconds, text);
  Append("device_quarantined", "1 for a card that is sick.", quarantined, text);
}

}  // namespace

std::string Metrics(Coordinator& coordinator, const pb::Grant& grant, uint64_t refusals) {
  std::string text;
  pb::WorkerList workers;
  const Status written = coordinator.Call([&](Scheduler& scheduler) {
    AppendJobs(scheduler.book(), grant, text);
    workers = scheduler.Workers();
    return OkStatus();
  });
  AppendWorkers(workers, grant, text);
  Append("store_writable", "0 while writes fail, as on a full disk.", {{"", written.ok()}}, text);
  Append("refusals_total", "Connections and calls that were turned away.",
         {{"", static_cast<double>(refusals)}}, text);
  return text;
}

}  // namespace winnow
