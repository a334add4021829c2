#include "coordinator/server.h"

#include <absl/cleanup/cleanup.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "coordinator/coordinator.h"
#include "proto/rpc/channel.h"
#include "proto/rpc/service.grpc.pb.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using Context = grpc::ServerContext;

constexpr size_t kPageBytes = 256 << 10;
constexpr size_t kJobsListed = 100;

Status Gone() { return absl::CancelledError("the other end has gone"); }

class Service : public pb::Coordinator::Service {
 public:
  explicit Service(Coordinator& coordinator) : coordinator_(coordinator) {}

  grpc::Status Missing(Context*, const pb::Blobs* asked, pb::Blobs* missing) override {
    for (const std::string& digest : asked->digests()) {
      if (!coordinator_.blobs().Find(digest)) missing->add_digests(digest);
    }
    return grpc::Status::OK;
  }

  grpc::Status Upload(Context*, grpc::ServerReader<pb::Piece>* reader, pb::Blob* blob) override {
    const auto digest = coordinator_.blobs().Add([&](std::string& bytes) {
      pb::Piece piece;
      const bool more = reader->Read(&piece);
      bytes = std::move(*piece.mutable_data());
      return more;
    });
    if (digest.ok()) blob->set_digest(*digest);
    return ToGrpc(digest.status());
  }

  grpc::Status Download(Context*, const pb::Blob* blob,
                        grpc::ServerWriter<pb::Piece>* writer) override {
    const std::optional<Path> path = coordinator_.blobs().Find(blob->digest());
    if (!path) return ToGrpc(absl::DataLossError("the store has lost one of the job's files"));
    return ToGrpc(ReadPieces(*path, [&](std::string_view bytes) {
      pb::Piece piece;
      piece.set_data(std::string(bytes));
      return writer->Write(piece) ? OkStatus() : Gone();
    }));
  }

  grpc::Status Submit(Context* context, const pb::Submission* submission,
                      grpc::ServerWriter<pb::Progress>* writer) override {
    return ToGrpc(
        Feed(*context, coordinator_.Submit(*submission), submission->detached(), *writer));
  }

  grpc::Status Watch(Context* context, const pb::JobRef* job,
                     grpc::ServerWriter<pb::Progress>* writer) override {
    return ToGrpc(Feed(*context, coordinator_.Watch(*job), /*once=*/false, *writer));
  }

  grpc::Status Steer(Context*, const pb::Control* control, pb::JobRecord* record) override {
    return ToGrpc(coordinator_.Call([&](Scheduler& scheduler) {
      ASSIGN_OR_RETURN(*record, scheduler.Steer(*control));
      return OkStatus();
    }));
  }

  grpc::Status List(Context*, const pb::Empty*, pb::JobList* list) override {
    return ToGrpc(coordinator_.Call([&](Scheduler& scheduler) {
      *list = scheduler.book().Latest(kJobsListed);
      return OkStatus();
    }));
  }

  grpc::Status Describe(Context*, const pb::JobRef* job, pb::Description* description) override {
    const Status found = coordinator_.Call([&](Scheduler& scheduler) {
      ASSIGN_OR_RETURN(const pb::JobStatus* const status, scheduler.book().Find(*job));
      *description->mutable_status() = *status;
      return OkStatus();
    });
    if (!found.ok()) return ToGrpc(found);
    Store store = coordinator_.Reader();
    const uint64_t id = description->status().record().id();
    *description->mutable_job() = store.Job(id);
    for (pb::Contest& contest : store.Contests(id)) {
      *description->mutable_status()->add_contests() = std::move(contest);
    }
    return ToGrpc(store.status());
  }

  grpc::Status Results(Context*, const pb::CandidateRef* from,
                       grpc::ServerWriter<pb::Page>* writer) override {
    Store store = coordinator_.Reader();
    pb::Page page;
    size_t bytes = 0;
    store.ScanResults(from->contest(), from->index(), [&](Index index, std::string_view result) {
      page.add_indices(index);
      page.add_results(result.data(), result.size());
      bytes += result.size() + sizeof index;
      if (bytes < kPageBytes) return true;
      const bool sent = writer->Write(page);
      page.Clear();
      bytes = 0;
      return sent;
    });
    writer->Write(page);
    return ToGrpc(store.status());
  }

  grpc::Status ResultOf(Context*, const pb::CandidateRef* candidate, pb::Result* result) override {
    Store store = coordinator_.Reader();
    *result = store.Result(candidate->contest(), candidate->index());
    return ToGrpc(store.status());
  }

  grpc::Status ArtifactsOf(Context*, const pb::CandidateRef* candidate, pb::Piece* piece) override {
    Store store = coordinator_.Reader();
    piece->set_data(store.Artifacts(candidate->contest(), candidate->index()).value_or(""));
    return ToGrpc(store.status());
  }

  grpc::Status Work(Context* context,
                    grpc::ServerReaderWriter<pb::ToWorker, pb::FromWorker>* stream) override {
    const std::shared_ptr<Coordinator::Link> link = coordinator_.Connect();
    const std::jthread reader([&] {
      for (pb::FromWorker message; stream->Read(&message);) {
        coordinator_.Receive(link, std::move(message));
      }
      coordinator_.Disconnect(link);
    });
    while (const auto messages = link->outgoing.Take()) {
      for (const StatusOr<pb::ToWorker>& message : *messages) {
        if (message.ok()) {
          stream->Write(*message);
          continue;
        }
        // A status could be returned only once the reader has ended, which is up to the worker.
        pb::ToWorker refusal;
        refusal.set_refusal(Message(message.status()));
        stream->Write(refusal);
        context->TryCancel();
      }
    }
    return grpc::Status::OK;
  }

 private:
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
};

class GrpcServer : public Server {
 public:
  explicit GrpcServer(std::unique_ptr<Coordinator> coordinator)
      : coordinator_(std::move(coordinator)), service_(*coordinator_) {}

  ~GrpcServer() override {
    if (server_) server_->Shutdown(std::chrono::system_clock::now());
  }

  Status Listen(const Settings& settings) {
    grpc::ServerBuilder builder;
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    builder.AddListeningPort(settings.socket, grpc::InsecureServerCredentials());
    builder.RegisterService(&service_);
    server_ = builder.BuildAndStart();
    return server_ ? OkStatus() : Broken("cannot listen in {}", settings.store.string());
  }

  bool has_detached_jobs() override {
    bool any = false;
    const Status written = coordinator_->Call([&](Scheduler& scheduler) {
      any = scheduler.has_detached_jobs();
      return OkStatus();
    });
    return any && written.ok();
  }

 private:
  const std::unique_ptr<Coordinator> coordinator_;
  Service service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

StatusOr<std::unique_ptr<Server>> Server::Start(const Settings& settings) {
  ASSIGN_OR_RETURN(auto coordinator, Coordinator::Open(settings.store, settings.embedded));
  auto server = std::make_unique<GrpcServer>(std::move(coordinator));
  RETURN_IF_ERROR(server->Listen(settings));
  return server;
}

}  // namespace winnow
