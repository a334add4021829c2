#include <algorithm>

#include "proto/outcome.h"
#include "reports/escape.h"
#include "reports/html/cluster_page.h"
#include "reports/html/grid.h"
#include "reports/html/job_page.h"
#include "reports/html/plot.h"
#include "reports/pace.h"
#include "reports/wording.h"

namespace winnow::html {
namespace {

constexpr size_t kMostRecent = 8;

bool IsRunning(const Cluster::Job& job) {
  return job.status.record().state() == pb::JobRecord::RUNNING;
}

Cell IdCell(const pb::JobRecord& record) { return {JobLink(record.id(), JobId(record))}; }
Cell NameCell(const pb::JobRecord& record) {
  return {JobLink(record.id(), Clipped(record.name(), 60))};
}

Cell ProgressCell(const pb::JobStatus& status) {
  const double done = FractionDone(status);
  return {Html("{} {}%", Meter(done), static_cast<int>(100 * done)), done};
}

Cell DoneCell(const pb::JobStatus& status) {
  const std::string done = CountText(Total(status.tally()));
  return Cell::Text(status.expected() == 0 ? done : done + " of " + CountText(status.expected()));
}

Cell EtaCell(const Cluster::Job& job) {
  const bool finals =
      job.status.expected() > 0 && Total(job.status.tally()) >= job.status.expected();
  if (finals) return Cell::Text("finishing");
  if (!job.seconds_left) return Cell::Text("unknown", Tone::kFaint);
  return {Html("{}", BriefText(*job.seconds_left)), job.seconds_left};
}

Cell FailedCell(const pb::Tally& tally) {
  return Cell::Text(CountText(Failed(tally)), Failed(tally) == 0 ? Tone::kFaint : Tone::kPlain);
}

Html Running(const Cluster& cluster) {
  Grid grid({{"Job", Grid::kNumber},
             {"Name"},
             {"State"},
             {"Progress"},
             {"Done", Grid::kNumber},
             {"Failed", Grid::kNumber},
             {"ETA", Grid::kNumber},
             {"So far", Grid::kNumber},
             {"Priority", Grid::kNumber},
             {"Submitter"},
             {"Bottleneck", Grid::kProse}});
  for (const Cluster::Job& job : cluster.jobs) {
    if (!IsRunning(job)) continue;
    const pb::JobStatus& status = job.status;
    const pb::JobRecord& record = status.record();
    grid.Add(
        {IdCell(record),
         NameCell(record),
         {StateBadge(record)},
         ProgressCell(status),
         DoneCell(status),
         FailedCell(status.tally()),
         EtaCell(job),
         Cell::Time(record.wall_ns()),
         Cell::Text(std::to_string(record.priority())),
         Cell::Text(Clipped(record.submitter(), 64)),
         status.waiting_for().empty()
             ? Cell::Text(BottleneckName(status))
             : Cell::Text("waiting for " + Clipped(status.waiting_for(), 500), Tone::kWarning)});
  }
  const Html table = grid.Drawn();
  return Section("Running", "", table.empty() ? Note("No job is running.") : table);
}

Html Ended(const Cluster& cluster, size_t most) {
  Grid grid({{"Job", Grid::kNumber},
             {"Name"},
             {"State"},
             {"Candidates", Grid::kNumber},
             {"Failed", Grid::kNumber},
             {"Reused", Grid::kNumber},
             {"Wall", Grid::kNumber},
             {"On devices", Grid::kNumber},
             {"Submitter"},
             {"Ended"}});
  for (const Cluster::Job& job : cluster.jobs) {
    if (IsRunning(job)) continue;
    if (most-- == 0) break;
    const pb::JobRecord& record = job.status.record();
    const pb::Tally& tally = job.status.tally();
    grid.Add({IdCell(record),
              NameCell(record),
              {StateBadge(record)},
              Cell::Count(Total(tally)),
              FailedCell(tally),
              tally.reused() == 0 ? Cell() : Cell::Count(tally.reused()),
              Cell::Time(record.wall_ns()),
              Cell::Time(tally.device_ns()),
              Cell::Text(Clipped(record.submitter(), 64)),
              Cell::Moment(record.ended_unix_ms())});
  }
  return Section("Ended", "", grid.Drawn());
}

Html Failures(const Cluster& cluster, size_t most) {
  std::vector<Grid::Column> columns = {{"Job", Grid::kNumber}, {"Name"}};
  for (int outcome = pb::COMPILE_ERROR; outcome < pb::Outcome_ARRAYSIZE; ++outcome) {
    columns.push_back({Name(static_cast<pb::Outcome>(outcome)), Grid::kNumber});
  }
  columns.push_back({"Errors and lost cards", Grid::kProse});
  Grid grid(std::move(columns));
  for (const auto& [status, seconds_left] : cluster.jobs) {
    const pb::JobRecord& record = status.record();
    std::string error = record.error().substr(0, record.error().find('\n'));
    for (const std::string& card : record.lost_cards()) error += (error.empty() ? "" : "; ") + card;
    if (error.empty() && Failed(status.tally()) == 0) continue;
    if (most-- == 0) break;
    std::vector<Cell> row = {IdCell(record), NameCell(record)};
    for (int outcome = pb::COMPILE_ERROR; outcome < pb::Outcome_ARRAYSIZE; ++outcome) {
      const uint64_t count = CountOf(status.tally(), static_cast<pb::Outcome>(outcome));
      row.push_back(count == 0 ? Cell() : Cell::Count(count));
    }
    row.push_back(Cell::Text(Clipped(error, 500)));
    grid.Add(std::move(row));
  }
  return Section("Failures", "A job's page groups them by cause.", grid.Drawn());
}

Html Totals(const Cluster& cluster) {
  uint64_t running = 0;
  uint64_t left = 0;
  uint64_t failed = 0;
  for (const Cluster::Job& job : cluster.jobs) {
    const pb::JobStatus& status = job.status;
    const bool today = cluster.unix_ms - status.record().ended_unix_ms() < 24 * 3'600'000;
    failed += today && status.record().state() == pb::JobRecord::FAILED ? 1 : 0;
    if (!IsRunning(job)) continue;
    ++running;
    left += status.expected() - std::min(status.expected(), Total(status.tally()));
  }
  uint64_t workers = 0;
  uint64_t cards = 0;
  uint64_t busy = 0;
  uint64_t sick = 0;
  for (const pb::WorkerStatus& worker : cluster.workers.workers()) {
    workers += worker.connected() ? 1 : 0;
    for (const pb::WorkerStatus::Card& card : worker.cards()) {
      ++cards;
      busy += card.jobs().empty() ? 0 : 1;
      sick += card.quarantine().empty() ? 0 : 1;
    }
  }
  return Tiles(
      {{"Running jobs", CountText(running), Counted(left, "candidate") + " to go"},
       {"Workers", CountText(workers), Counted(cards, "device")},
       {"Devices with work", CountText(busy), "of " + CountText(cards)},
       {"Quarantined", CountText(sick), "devices", sick > 0 ? Tone::kBad : Tone::kPlain},
       {"Failed jobs", CountText(failed), "in 24 hours", failed > 0 ? Tone::kBad : Tone::kPlain}});
}

}  // namespace

Html JobLink(uint64_t job, std::string_view text) {
  return Html("<a href='#job/{}'>{}</a>", job, text);
}

Html OverviewView(const Cluster& cluster) {
  Html out = cluster.trouble.empty() ? Html() : Notice(cluster.trouble, Tone::kBad);
  for (const auto part : {Totals, Running, Quarantines, Utilisation}) out += part(cluster);
  out += Ended(cluster, kMostRecent);
  out += Failures(cluster, kMostRecent);
  for (const auto part : {DeviceClasses, LatestVersions, Trends}) out += part(cluster);
  return out;
}

Html JobsView(const Cluster& cluster) {
  Html out = Title("Jobs", {"The latest " + CountText(cluster.jobs.size())});
  out += Running(cluster);
  out += Ended(cluster, cluster.jobs.size());
  return out += Failures(cluster, cluster.jobs.size());
}

}  // namespace winnow::html
