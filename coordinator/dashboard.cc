#include "coordinator/dashboard.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>

#include <algorithm>

#include "coordinator/metrics.h"
#include "coordinator/rights.h"
#include "coordinator/stored_job.h"
#include "reports/escape.h"
#include "reports/html/bench_page.h"
#include "reports/html/document.h"
#include "reports/html/job_page.h"

namespace winnow {
namespace {

constexpr std::string_view kViewPrefix = "/view/";
constexpr std::string_view kJobPrefix = "/view/job/";
constexpr const char* kHtml = "text/html; charset=utf-8";
constexpr size_t kMostBenches = 12;
// How far back benches are looked for.
constexpr size_t kJobsSearched = 200;

unsigned StatusFor(const Status& error) {
  if (absl::IsUnauthenticated(error)) return 401;
  if (absl::IsPermissionDenied(error)) return 403;
  return absl::IsNotFound(error) ? 404 : 503;
}

Status NoSuch(std::string_view what) {
  return absl::NotFoundError(fmt::format("There is no such {}", what));
}

}  // namespace

Dashboard::Dashboard(Coordinator& coordinator, Gate& gate, const std::vector<std::string>& hosts)
    : coordinator_(coordinator), gate_(gate), hosts_({"localhost"}), lookout_(coordinator) {
  for (const std::string& host : hosts) hosts_.insert(absl::AsciiStrToLower(host));
}

WebResponse Dashboard::Answer(const WebRequest& request) {
  // A scraper may know the coordinator by any name. A stranger's page could point its own here.
  if (request.path != "/metrics" && !Knows(request.host)) {
    const Status refusal = BadInput(
        "the dashboard does not answer to the name {}; use its address, or give the "
        "coordinator that name with --advertise",
        Clipped(request.host, 100));
    gate_.Refused(refusal);
    return {421, Message(refusal) + "\n"};
  }
  StatusOr<WebResponse> response = Route(request);
  if (response.ok()) return *std::move(response);
  return {StatusFor(response.status()), Printable(Message(response.status())) + "\n"};
}

bool Dashboard::Knows(const std::string& host) const {
  const StatusOr<HostPort> named = HostPort::Parse(absl::AsciiStrToLower(host));
  in6_addr address{};
  return named.ok() &&
         (hosts_.contains(named->host) || inet_pton(AF_INET, named->host.c_str(), &address) == 1 ||
          inet_pton(AF_INET6, named->host.c_str(), &address) == 1);
}

StatusOr<WebResponse> Dashboard::Route(const WebRequest& request) {
  const std::string& path = request.path;
  if (path == "/") return WebResponse{200, html::DashboardShell(), kHtml, html::DashboardPolicy()};
  if (path != "/metrics" && !path.starts_with(kViewPrefix)) return NoSuch("page");
  ASSIGN_OR_RETURN(const pb::Grant grant,
                   gate_.Admit(request.authorization, path == "/metrics" ? path : "/dashboard"));
  if (path == "/metrics") {
    return WebResponse{200, Metrics(coordinator_, grant, gate_.refusals()),
                       "text/plain; version=0.0.4"};
  }
  uint64_t job = 0;
  const bool of_job =
      path.starts_with(kJobPrefix) && absl::SimpleAtoi(path.substr(kJobPrefix.size()), &job);
  ASSIGN_OR_RETURN(const html::Html view, of_job ? Report(job, grant, request.stop)
                                                 : View(path.substr(kViewPrefix.size()), grant));
  return WebResponse{200, view.text(), kHtml};
}

StatusOr<html::Html> Dashboard::View(std::string_view name, const pb::Grant& grant) {
  html::Cluster cluster = lookout_.Seen(grant);
  if (name == "jobs") return html::JobsView(cluster);
  if (name == "workers") return html::WorkersView(cluster);
  if (name != "overview" && name != "dbs") return NoSuch("page");
  Store store = coordinator_.Reader();
  cluster.versions = store.DbVersions();
  RETURN_IF_ERROR(store.status());
  std::erase_if(cluster.versions, [&](const pb::DbVersion& one) { return !Sees(grant, one); });
  RETURN_IF_ERROR(AddBenches(cluster));
  return name == "dbs" ? html::DbsView(cluster) : html::OverviewView(cluster);
}

StatusOr<html::Html> Dashboard::Report(uint64_t id, const pb::Grant& grant,
                                       const std::stop_token& stop) {
  const std::lock_guard one_at_a_time(reporting_);
  std::optional<pb::JobStatus> status = coordinator_.Reader().JobStatus(id);
  if (!status || !CheckSees(grant, status->record()).ok()) return NoSuch("job");
  ASSIGN_OR_RETURN(const auto view, StoredJob(coordinator_, *std::move(status), stop));
  return html::JobReport(*view);
}

Status Dashboard::AddBenches(html::Cluster& cluster) {
  const std::lock_guard lock(benches_mutex_);
  std::set<std::string> histories;
  for (size_t at = 0; at < std::min(cluster.jobs.size(), kJobsSearched); ++at) {
    const pb::JobStatus& status = cluster.jobs[at].status;
    const pb::JobRecord& record = status.record();
    if (record.state() != pb::JobRecord::DONE || histories.size() == kMostBenches) continue;
    if (benches_.size() > 10 * kJobsSearched) benches_.erase(benches_.begin());
    const auto [known, added] = benches_.try_emplace(record.id());
    std::optional<Bench>& bench = known->second;
    if (const pb::Job job = added ? coordinator_.Reader().Outline(record.id()) : pb::Job();
        job.kind() == pb::Job::BENCH) {
      bench = {fmt::format("{}\n{}", job.subject(), job.name())};
    }
    if (!bench || !histories.insert(bench->history).second) continue;
    if (!bench->drawn) {
      ASSIGN_OR_RETURN(const auto view, StoredJob(coordinator_, status, {}));
      ASSIGN_OR_RETURN(const BenchTable table, BenchTableOf(view->job(), view->status()));
      bench->drawn = {record.id(), record.name(), table.findings.size(), html::BenchTrend(table)};
    }
    cluster.benches.push_back(*bench->drawn);
  }
  return OkStatus();
}

}  // namespace winnow
