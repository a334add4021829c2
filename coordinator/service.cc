#include <absl/cleanup/cleanup.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "coordinator/admission.h"
#include "coordinator/library.h"
#include "coordinator/pool_files.h"
#include "coordinator/prune.h"
#include "coordinator/rights.h"
#include "coordinator/service.h"
#include "coordinator/stored_job.h"
#include "proto/rpc/channel.h"
#include "proto/rpc/service.grpc.pb.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using Context = grpc::ServerContext;
using Shown = std::vector<pb::JobStatus*>;

constexpr size_t kPageBytes = 256 << 10;
constexpr int kJobsListed = 100;

Status Gone() { return absl::CancelledError("the other end has gone"); }

StatusOr<const pb::JobStatus*> Find(Scheduler& scheduler, const pb::Grant& grant, pb::JobRef job) {
  Vouch(grant, job);
  ASSIGN_OR_RETURN(const pb::JobStatus* const status, scheduler.book().Find(job));
  RETURN_IF_ERROR(CheckSees(grant, status->record()));
  return status;
}

// The gate has checked each caller's role. What depends on the job is checked here.
class Service : public pb::Coordinator::Service {
 public:
  Service(Coordinator& coordinator, Gate& gate, int64_t max_upload_mib)
      : coordinator_(coordinator), gate_(gate), max_upload_mib_(max_upload_mib) {}

  grpc::Status Missing(Context*, const pb::Blobs* asked, pb::Blobs* missing) override {
    for (const std::string& digest : asked->digests()) {
      if (!coordinator_.blobs().Find(digest)) missing->add_digests(digest);
    }
    return grpc::Status::OK;
  }

  grpc::Status Upload(Context* context, grpc::ServerReader<pb::Piece>* reader,
                      pb::Blob* blob) override {
    return gate_.Serve(context, [&](const pb::Grant&) {
      int64_t room = max_upload_mib_ << 20;
      const bool remote = !context->peer().starts_with("unix:");
      const auto next = [&](std::string& bytes) -> StatusOr<bool> {
        pb::Piece piece;
        if (!reader->Read(&piece)) return context->IsCancelled() ? StatusOr<bool>(Gone()) : false;
        bytes = std::move(*piece.mutable_data());
        room -= std::ssize(bytes);
        // So that no token can stop the others' jobs by filling the disk.
        if (remote) RETURN_IF_ERROR(coordinator_.blobs().CheckSpare(bytes.size()));
        if (room >= 0) return true;
        return BadInput("the coordinator takes files of up to {} MiB; its --max-upload raises that",
                        max_upload_mib_);
      };
      ASSIGN_OR_RETURN(*blob->mutable_digest(), coordinator_.blobs().Add(next));
      return OkStatus();
    });
  }

  grpc::Status Download(Context* context, const pb::Portion* blob,
                        grpc::ServerWriter<pb::Piece>* writer) override {
    return gate_.Serve(context, [&](const pb::Grant& grant) {
      RETURN_IF_ERROR(pool_files_.CheckUses(PoolOf(grant), blob->digest()));
      const std::optional<Path> path = coordinator_.blobs().Find(blob->digest());
      if (!path) return absl::DataLossError("the store has lost one of the job's files");
      ASSIGN_OR_RETURN(const Fd file, OpenFile(*path, O_RDONLY));
      pb::Piece piece;
      for (auto offset = static_cast<off_t>(blob->offset());;) {
        std::string& bytes = *piece.mutable_data();
        bytes.resize(kPageBytes);
        const ssize_t size = pread(file.get(), bytes.data(), bytes.size(), offset);
        if (size <= 0) return size == 0 ? OkStatus() : ErrnoError("read " + path->string());
        bytes.resize(size);
        offset += size;
        if (!writer->Write(piece)) return Gone();
      }
    });
  }

  grpc::Status Submit(Context* context, const pb::Submission* claimed,
                      grpc::ServerWriter<pb::Progress>* writer) override {
    return gate_.Serve(context, [&](const pb::Grant& grant) {
      pb::Submission submission = *claimed;
      RETURN_IF_ERROR(Vouch(grant, submission));
      RETURN_IF_ERROR(CheckSubmission(submission));
      RETURN_IF_ERROR(library_.CheckReads(grant, submission.job()));
      return Feed(*context, coordinator_.Submit(submission), submission.detached(), *writer);
    });
  }

  grpc::Status Watch(Context* context, const pb::JobRef* job,
                     grpc::ServerWriter<pb::Progress>* writer) override {
    return gate_.Serve(context, [&](const pb::Grant& grant) {
      const auto find = [&](Scheduler& scheduler) { return Find(scheduler, grant, *job); };
      return Feed(*context, coordinator_.Watch(find), /*once=*/false, *writer);
    });
  }

  grpc::Status Steer(Context* context, const pb::Control* claimed, pb::JobRecord* record) override {
    return gate_.Serve(context, [&](const pb::Grant& grant) {
      pb::Control control = *claimed;
      Vouch(grant, *control.mutable_job());
      return coordinator_.Call([&](Scheduler& scheduler) {
        ASSIGN_OR_RETURN(const pb::JobStatus* const status, Find(scheduler, grant, control.job()));
        RETURN_IF_ERROR(CheckSteers(grant, status->record(), control));
        ASSIGN_OR_RETURN(*record, scheduler.Steer(control));
        return OkStatus();
      });
    });
  }

  grpc::Status List(Context* context, const pb::Empty*, pb::JobList* list) override {
    return gate_.Serve(context, [&](const pb::Grant& grant) {
      return coordinator_.Look([&](Scheduler& scheduler) {
        for (const auto& [id, job] : scheduler.book().all() | std::views::reverse) {
          const bool running = job.record().state() == pb::JobRecord::RUNNING;
          if (list->jobs_size() >= kJobsListed && !running) continue;
          if (CheckSees(grant, job.record()).ok()) *list->add_jobs() = job;
        }
        std::reverse(list->mutable_jobs()->pointer_begin(), list->mutable_jobs()->pointer_end());
        return Shown(list->mutable_jobs()->pointer_begin(), list->mutable_jobs()->pointer_end());
      });
    });
  }

  grpc::Status Describe(Context* context, const pb::JobRef* job,
                        pb::Description* description) override {
    return gate_.Serve(context, [&](const pb::Grant& grant) {
      RETURN_IF_ERROR(coordinator_.Look([&](Scheduler& scheduler) -> StatusOr<Shown> {
        ASSIGN_OR_RETURN(const pb::JobStatus* const status, Find(scheduler, grant, *job));
        return Shown{&(*description->mutable_status() = *status)};
      }));
      Store store = coordinator_.Reader();
      return winnow::Describe(store, *description);
    });
  }

  grpc::Status Results(Context* context, const pb::CandidateRef* from,
                       grpc::ServerWriter<pb::Page>* writer) override {
    return Stream(context, &Store::ScanResults, *from, *writer);
  }

  grpc::Status Failures(Context* context, const pb::CandidateRef* from,
                        grpc::ServerWriter<pb::Page>* writer) override {
    return Stream(context, &Store::ScanFailures, *from, *writer);
  }

  grpc::Status FailureGroupsOf(Context* context, const pb::JobRef* job,
                               pb::FailureGroups* groups) override {
    return Answer(context, *groups, [&](const pb::Grant& grant) -> StatusOr<pb::FailureGroups> {
      ASSIGN_OR_RETURN(const uint64_t id, IdOf(grant, *job));
      return FailuresOf(coordinator_, id, {});
    });
  }

  grpc::Status ResultOf(Context* context, const pb::CandidateRef* candidate,
                        pb::Result* result) override {
    return Read(context, candidate->contest(), [&](Store& store) {
      *result = store.Result(candidate->contest(), candidate->index());
    });
  }

  grpc::Status ArtifactsOf(Context* context, const pb::CandidateRef* candidate,
                           pb::Piece* piece) override {
    return Read(context, candidate->contest(), [&](Store& store) {
      piece->set_data(store.Artifacts(candidate->contest(), candidate->index()).value_or(""));
    });
  }

  grpc::Status Publish(Context* context, const pb::Publication* publication,
                       pb::DbVersion* version) override {
    return Answer(context, *version,
                  [&](const pb::Grant& grant) { return library_.Publish(grant, *publication); });
  }

  grpc::Status Fetch(Context* context, const pb::DbRef* ref, pb::Db* db) override {
    return Answer(context, *db,
                  [&](const pb::Grant& grant) { return library_.Fetch(grant, *ref); });
  }

  grpc::Status Versions(Context* context, const pb::DbRef* ref, pb::DbVersions* list) override {
    return Answer(context, *list,
                  [&](const pb::Grant& grant) { return library_.Versions(grant, ref->name()); });
  }

  grpc::Status ConfigsOf(Context* context, const pb::CandidateRef* candidate,
                         pb::Piece* piece) override {
    return Read(context, candidate->contest(), [&](Store& store) {
      const std::optional<pb::Contest> contest = store.Contest(candidate->contest());
      if (contest) piece->set_data(store.Configs(contest->listing().digest()));
    });
  }

  grpc::Status Workers(Context* context, const pb::Empty*, pb::WorkerList* list) override {
    return gate_.Serve(context, [&](const pb::Grant& grant) {
      return coordinator_.Look([&](Scheduler& scheduler) {
        for (const pb::WorkerList all = scheduler.Workers(); const auto& worker : all.workers()) {
          const bool sees =
              grant.pools().empty() || std::ranges::count(grant.pools(), worker.pool()) > 0;
          if (sees) *list->add_workers() = worker;
        }
        return Shown();
      });
    });
  }

  grpc::Status Drain(Context* context, const pb::Draining* draining,
                     pb::WorkerList* list) override {
    return gate_.Serve(context, [&](const pb::Grant&) {
      return coordinator_.Call([&](Scheduler& scheduler) {
        RETURN_IF_ERROR(scheduler.Drain(*draining));
        *list = scheduler.Workers(draining->worker());
        return OkStatus();
      });
    });
  }

  grpc::Status Snapshot(Context* context, const pb::Empty*, pb::Empty*) override {
    return gate_.Serve(context, [&](const pb::Grant&) { return coordinator_.Snapshot(); });
  }

  grpc::Status Prune(Context* context, const pb::Pruning* pruning, pb::Pruned* pruned) override {
    return gate_.Serve(context, [&](const pb::Grant&) {
      ASSIGN_OR_RETURN(*pruned, winnow::Prune(coordinator_, *pruning));
      return OkStatus();
    });
  }

  grpc::Status Work(Context* context,
                    grpc::ServerReaderWriter<pb::ToWorker, pb::FromWorker>* stream) override {
    return gate_.Serve(context, [&](const pb::Grant& grant) {
      Converse(*context, grant, *stream);
      return OkStatus();
    });
  }

 private:
  template <typename Response, typename Make>
  grpc::Status Answer(Context* context, Response& response, const Make& make) {
    return gate_.Serve(context, [&](const pb::Grant& grant) {
      ASSIGN_OR_RETURN(response, make(grant));
      return OkStatus();
    });
  }

  // Serves a call that reads one contest's results.
  grpc::Status Read(Context* context, uint64_t contest, const std::function<void(Store&)>& read) {
    return gate_.Serve(context, [&](const pb::Grant& grant) {
      Store store = coordinator_.Reader();
      if (!grant.pools().empty()) {
        pb::JobRef job;
        job.set_id(std::to_string(store.JobOfContest(contest).value_or(0)));
        RETURN_IF_ERROR(IdOf(grant, job).status());
      }
      read(store);
      return store.status();
    });
  }

  grpc::Status Stream(Context* context, Store::ResultScan scan, const pb::CandidateRef& from,
                      grpc::ServerWriter<pb::Page>& writer) {
    return Read(context, from.contest(), [&](Store& store) {
      pb::Page page;
      size_t bytes = 0;
      (store.*scan)(from.contest(), from.index(), [&](Index index, std::string_view result) {
        page.add_indices(index);
        page.add_results(result.data(), result.size());
        bytes += result.size() + sizeof index;
        if (bytes < kPageBytes) return true;
        const bool sent = writer.Write(page);
        page.Clear();
        bytes = 0;
        return sent;
      });
      writer.WriteLast(page, {});
    });
  }

  // Refuses a job that the grant may not see.
  StatusOr<uint64_t> IdOf(const pb::Grant& grant, const pb::JobRef& job) {
    uint64_t id = 0;
    RETURN_IF_ERROR(coordinator_.Look([&](Scheduler& scheduler) -> StatusOr<Shown> {
      ASSIGN_OR_RETURN(const pb::JobStatus* const status, Find(scheduler, grant, job));
      id = status->record().id();
      return Shown();
    }));
    return id;
  }

  void Converse(Context& context, const pb::Grant& grant,
                grpc::ServerReaderWriter<pb::ToWorker, pb::FromWorker>& stream) {
    context.AddInitialMetadata(kAdmittedHeader, "1");
    stream.SendInitialMetadata();
    const std::shared_ptr<Coordinator::Link> link =
        coordinator_.Connect(context.peer(), grant.name());
    const std::jthread reader([&] {
      for (pb::FromWorker message; stream.Read(&message);) {
        if (message.has_hello()) Vouch(grant, *message.mutable_hello());
        coordinator_.Receive(link, std::move(message));
      }
      coordinator_.Disconnect(link);
    });
    while (const auto messages = link->outgoing.Take()) {
      for (const StatusOr<pb::ToWorker>& message : *messages) {
        if (message.ok()) {
          stream.Write(*message);
          continue;
        }
        // A status could be returned only once the reader has ended, which is up to the worker.
        gate_.Refused(message.status(), context.peer());
        pb::ToWorker refusal;
        refusal.set_refusal(Message(message.status()));
        stream.Write(refusal);
        context.TryCancel();
      }
    }
  }

  Status Feed(const Context& context,
              const StatusOr<std::shared_ptr<Coordinator::Watcher>>& watcher, bool once,
              grpc::ServerWriter<pb::Progress>& writer) {
    RETURN_IF_ERROR(watcher.status());
    const absl::Cleanup unwatch = [&] { coordinator_.Unwatch(*watcher); };
    while (const auto messages = (*watcher)->feed.Take(20ms)) {
      if (context.IsCancelled()) return Gone();
      for (const StatusOr<pb::Progress>& progress : *messages) {
        RETURN_IF_ERROR(progress.status());
        if (!writer.Write(*progress)) return Gone();
        if (once) return OkStatus();
      }
    }
    return OkStatus();
  }

  Coordinator& coordinator_;
  Gate& gate_;
  const int64_t max_upload_mib_;
  PoolFiles pool_files_{coordinator_};
  Library library_{coordinator_};
};

}  // namespace

std::unique_ptr<grpc::Service> CoordinatorService(Coordinator& coordinator, Gate& gate,
                                                  int64_t max_upload_mib) {
  return std::make_unique<Service>(coordinator, gate, max_upload_mib);
}

}  // namespace winnow
