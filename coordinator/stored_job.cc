#include "coordinator/stored_job.h"

#include "core/digest.h"
#include "proto/outcome.h"
#include "reports/failure_groups.h"

namespace winnow {
namespace {

constexpr uint64_t kResultsOfASmallJob = 10'000;
constexpr uint64_t kFailuresReadEarly = 500;

Status Pruned() { return absl::NotFoundError("the job has been pruned"); }

class View : public JobView {
 public:
  View(Coordinator& coordinator, pb::Description description, std::stop_token stop)
      : coordinator_(coordinator),
        store_(coordinator.Reader()),
        description_(std::move(description)),
        stop_(std::move(stop)) {}

  const pb::Job& job() const override { return description_.job(); }
  const pb::JobStatus& status() const override { return description_.status(); }

  Status ForEachResult(const pb::Contest& contest, const Visit& visit) const override {
    return Read(&Store::ScanResults, contest, visit);
  }

  Status ForEachFailure(const pb::Contest& contest, const Visit& visit) const override {
    return Read(&Store::ScanFailures, contest, visit);
  }

  StatusOr<pb::FailureGroups> Failures() const override {
    return FailuresOf(coordinator_, status().record().id(), stop_);
  }

  StatusOr<pb::Result> ResultOf(const pb::Contest& contest, Index index) const override {
    return Checked(store_.Result(contest.id(), index));
  }

  StatusOr<std::string> ArtifactsOf(const pb::Contest& contest, Index index) const override {
    return Checked(store_.Artifacts(contest.id(), index).value_or(""));
  }

  StatusOr<std::string> ConfigsOf(const pb::Contest& contest) const override {
    return Checked(store_.Configs(contest.listing().digest()));
  }

 private:
  Status Read(Store::ResultScan scan, const pb::Contest& contest, const Visit& visit) const {
    Status visited;
    pb::Result result;
    (store_.*scan)(contest.id(), 0, [&](Index index, std::string_view bytes) {
      visited = stop_.stop_requested() ? Broken("the coordinator is stopping")
                : result.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))
                    ? visit(index, result)
                    : Broken("a result in the store is damaged");
      return visited.ok();
    });
    return visited.ok() ? store_.status() : visited;
  }

  template <typename T>
  StatusOr<T> Checked(T value) const {
    RETURN_IF_ERROR(store_.status());
    return value;
  }

  Coordinator& coordinator_;
  mutable Store store_;
  const pb::Description description_;
  const std::stop_token stop_;
};

}  // namespace

Status Describe(Store& store, pb::Description& description) {
  const uint64_t id = description.status().record().id();
  *description.mutable_job() = store.Job(id);
  for (pb::Contest& contest : store.Contests(id)) {
    if (contest.listing().omitted()) continue;
    *description.mutable_status()->add_contests() = std::move(contest);
  }
  RETURN_IF_ERROR(store.status());
  return description.job().problems().empty() ? Pruned() : OkStatus();
}

StatusOr<std::unique_ptr<JobView>> StoredJob(Coordinator& coordinator, pb::JobStatus status,
                                             std::stop_token stop) {
  pb::Description description;
  *description.mutable_status() = std::move(status);
  Store store = coordinator.Reader();
  RETURN_IF_ERROR(Describe(store, description));
  return std::make_unique<View>(coordinator, std::move(description), std::move(stop));
}

StatusOr<pb::FailureGroups> FailuresOf(Coordinator& coordinator, uint64_t job,
                                       std::stop_token stop) {
  Store store = coordinator.Reader();
  const std::optional<pb::JobStatus> status = store.JobStatus(job);
  pb::FailureGroups groups = store.FailureGroups(job);
  RETURN_IF_ERROR(store.status());
  if (!status) return Pruned();
  // A job that failed may be resumed, and end again.
  const uint64_t digest = Digest()
                              .Add(status->tally().SerializeAsString())
                              .Add(status->record().ended_unix_ms())
                              .Short();
  if (groups.of_status() == digest) return groups;

  ASSIGN_OR_RETURN(const auto view, StoredJob(coordinator, *status, std::move(stop)));
  if (Total(status->tally()) <= kResultsOfASmallJob) return GroupFailures(*view);
  const pb::JobRecord::State state = status->record().state();
  if (state == pb::JobRecord::RUNNING || state == pb::JobRecord::INTERRUPTED) {
    return GroupFailures(*view, kFailuresReadEarly);
  }
  ASSIGN_OR_RETURN(groups, GroupFailures(*view));
  groups.set_of_status(digest);
  const auto keep = [&](Store& writer) {
    if (writer.JobStatus(job)) writer.PutFailureGroups(job, groups);
  };
  coordinator.Write(keep).IgnoreError();  // A full disk must not stop a reader.
  return groups;
}

}  // namespace winnow
