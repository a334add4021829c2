#include "cli/client.h"

#include <grpcpp/client_context.h>
#include <pwd.h>
#include <unistd.h>

#include <atomic>
#include <set>

#include "cli/console.h"
#include "core/digest.h"
#include "os/random.h"
#include "proto/outcome.h"
#include "proto/rpc/channel.h"
#include "proto/rpc/service.grpc.pb.h"
#include "reports/pace.h"

namespace winnow {

struct Client::Stub {
  // Repeats an attempt that is cut off, for as long as the coordinator may be restarting.
  Status Persist(const std::function<grpc::Status(grpc::ClientContext&)>& attempt,
                 const std::stop_token& stop = {}) {
    using namespace std::chrono_literals;
    using Clock = std::chrono::steady_clock;
    Clock::time_point since = Clock::now();
    for (bool told = false;;) {
      grpc::ClientContext context;
      const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
      const uint64_t answers_before = answers;
      const grpc::Status status = attempt(context);
      if (status.ok()) ++answers;
      if (!IsCutOff(status)) return FromGrpc(status);
      if (stop.stop_requested()) return absl::CancelledError("interrupted");
      if (answers != answers_before) std::tie(since, told) = std::pair(Clock::now(), false);
      if (endpoint.is_local() || (answers == 0 && IsUntrusted(status)) ||
          Clock::now() - since > (answers == 0 ? 2s : patience)) {
        return Unreachable(endpoint, status);
      }
      if (answers != 0 && !std::exchange(told, true)) Say("lost the coordinator; trying again");
      AwaitConnection(*channel);
    }
  }

  template <typename Service, typename Request, typename Response>
  StatusOr<Response> Call(grpc::Status (Service::*method)(grpc::ClientContext*, const Request&,
                                                          Response*),
                          const Request& request) {
    Response response;
    RETURN_IF_ERROR(Persist([&](grpc::ClientContext& context) {
      return (Service(channel).*method)(&context, request, &response);
    }));
    return response;
  }

  grpc::Status Follow(grpc::ClientReader<pb::Progress>& reader, const OnProgress& on_progress) {
    for (pb::Progress progress; reader.Read(&progress); ++answers) on_progress(progress);
    return reader.Finish();
  }

  const Endpoint endpoint;
  const std::shared_ptr<grpc::Channel> channel = OpenChannel(endpoint);
  pb::Coordinator::Stub rpc{channel};
  Duration patience = std::chrono::minutes(10);
  std::atomic<uint64_t> answers = 0;
};

namespace {

using Rpc = pb::Coordinator::Stub;
using Contents = std::variant<Path, std::string>;

pb::JobRef RefTo(const std::string& id) {
  pb::JobRef job;
  job.set_id(id);
  job.set_submitter(Submitter());
  return job;
}

Status ForEachPiece(const Contents& contents, const Sink& consume) {
  if (const Path* path = std::get_if<Path>(&contents)) return ReadPieces(*path, consume);
  constexpr size_t kPiece = 1 << 20;
  const std::string_view bytes = std::get<std::string>(contents);
  for (size_t at = 0; at < bytes.size(); at += kPiece)
    RETURN_IF_ERROR(consume(bytes.substr(at, kPiece)));
  return OkStatus();
}

grpc::Status Send(Rpc& stub, grpc::ClientContext& context, const Contents& contents,
                  pb::Blob& blob) {
  const auto writer = stub.Upload(&context, &blob);
  const Status read = ForEachPiece(contents, [&](std::string_view bytes) {
    pb::Piece piece;
    piece.set_data(bytes.data(), bytes.size());
    return writer->Write(piece) ? OkStatus() : Broken("the upload was cut off");
  });
  writer->WritesDone();
  const grpc::Status ending = writer->Finish();
  return ending.ok() ? ToGrpc(read) : ending;
}

}  // namespace

class Client::RemoteView : public JobView {
 public:
  RemoteView(Stub& stub, pb::Description description)
      : stub_(stub), description_(std::move(description)) {}

  const pb::Job& job() const override { return description_.job(); }
  const pb::JobStatus& status() const override { return description_.status(); }

  Status ForEachResult(const pb::Contest& contest, const Visit& visit) const override {
    return Read(&Rpc::Results, contest, visit);
  }

  Status ForEachFailure(const pb::Contest& contest, const Visit& visit) const override {
    return Read(&Rpc::Failures, contest, visit);
  }

  StatusOr<pb::FailureGroups> Failures() const override {
    if (Failed(status().tally()) == 0) return pb::FailureGroups();
    return stub_.Call(&Rpc::FailureGroupsOf, winnow::RefTo(std::to_string(status().record().id())));
  }

  StatusOr<pb::Result> ResultOf(const pb::Contest& contest, Index index) const override {
    return stub_.Call(&Rpc::ResultOf, RefTo(contest, index));
  }

  StatusOr<std::string> ArtifactsOf(const pb::Contest& contest, Index index) const override {
    ASSIGN_OR_RETURN(pb::Piece archive, stub_.Call(&Rpc::ArtifactsOf, RefTo(contest, index)));
    return std::move(*archive.mutable_data());
  }

  StatusOr<std::string> ConfigsOf(const pb::Contest& contest) const override {
    ASSIGN_OR_RETURN(pb::Piece packed, stub_.Call(&Rpc::ConfigsOf, RefTo(contest, 0)));
    return std::move(*packed.mutable_data());
  }

 private:
  Status Read(decltype(&Rpc::Results) method, const pb::Contest& contest,
              const Visit& visit) const {
    Index next = 0;
    Status visited;
    const Status read = stub_.Persist([&](grpc::ClientContext& context) {
      const auto reader = (stub_.rpc.*method)(&context, RefTo(contest, next));
      pb::Result result;
      for (pb::Page page; reader->Read(&page);) {
        for (int i = 0; i < page.results_size(); ++i) {
          if (!result.ParseFromString(page.results(i))) {
            visited = Broken("the store holds a damaged result");
          } else if (Deciding(result) != nullptr) {
            visited = visit(page.indices(i), result);
          }
          if (!visited.ok()) return grpc::Status::OK;
          next = page.indices(i) + 1;
        }
      }
      return reader->Finish();
    });
    return visited.ok() ? read : visited;
  }

  static pb::CandidateRef RefTo(const pb::Contest& contest, Index index) {
    pb::CandidateRef candidate;
    candidate.set_contest(contest.id());
    candidate.set_index(index);
    return candidate;
  }

  Stub& stub_;
  const pb::Description description_;
};

Client::Client(const Endpoint& endpoint) : stub_(new Stub{endpoint}) {}

Client::~Client() = default;

Status Client::Upload(Draft& draft) {
  if (draft.files.empty()) return OkStatus();
  std::vector<std::string> all;
  for (const auto& [name, contents] : draft.files) {
    Digest digest;
    RETURN_IF_ERROR(ForEachPiece(contents, [&](std::string_view piece) {
      digest.Append(piece);
      return OkStatus();
    }));
    pb::File& file = *draft.job.add_files();
    file.set_name(name);
    file.set_digest(digest.Hex());
    const Path* path = std::get_if<Path>(&contents);
    file.set_executable(path != nullptr && access(path->c_str(), X_OK) == 0);
    all.push_back(file.digest());
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> lacking, Missing(all));
  std::set<std::string> missing(lacking.begin(), lacking.end());
  for (const pb::File& file : draft.job.files()) {
    if (missing.erase(file.digest()) == 0) continue;
    const StatusOr<std::string> digest = Put(draft.files[file.name()]);
    RETURN_IF_ERROR(At(file.name(), digest.status()));
    if (*digest != file.digest())
      return BadInput("{} changed while it was read; try again", file.name());
  }
  return OkStatus();
}

StatusOr<std::vector<std::string>> Client::Missing(const std::vector<std::string>& digests) {
  constexpr size_t kPerCall = 10'000;
  std::vector<std::string> missing;
  for (size_t at = 0; at < digests.size();) {
    pb::Blobs some;
    for (const size_t end = std::min(at + kPerCall, digests.size()); at < end; ++at) {
      some.add_digests(digests[at]);
    }
    ASSIGN_OR_RETURN(const pb::Blobs lacking, stub_->Call(&Rpc::Missing, some));
    missing.insert(missing.end(), lacking.digests().begin(), lacking.digests().end());
  }
  return missing;
}

StatusOr<std::string> Client::Put(const Contents& contents) {
  pb::Blob blob;
  RETURN_IF_ERROR(stub_->Persist(
      [&](grpc::ClientContext& context) { return Send(stub_->rpc, context, contents, blob); }));
  return blob.digest();
}

Status Client::Submit(const pb::Submission& submission, const OnProgress& on_progress,
                      std::stop_token stop) {
  return stub_->Persist(
      [&](grpc::ClientContext& context) {
        return stub_->Follow(*stub_->rpc.Submit(&context, submission), on_progress);
      },
      stop);
}

Status Client::Watch(const std::string& id, const OnProgress& on_progress, std::stop_token stop) {
  return stub_->Persist(
      [&](grpc::ClientContext& context) {
        return stub_->Follow(*stub_->rpc.Watch(&context, RefTo(id)), on_progress);
      },
      stop);
}

void Client::set_patience(Duration patience) { stub_->patience = patience; }

StatusOr<pb::JobRecord> Client::Steer(const std::string& id, pb::Control control) {
  *control.mutable_job() = RefTo(id);
  return stub_->Call(&Rpc::Steer, control);
}

StatusOr<pb::JobList> Client::List() { return stub_->Call(&Rpc::List, pb::Empty()); }

StatusOr<std::unique_ptr<JobView>> Client::View(const std::string& id) {
  ASSIGN_OR_RETURN(pb::Description description, stub_->Call(&Rpc::Describe, RefTo(id)));
  return std::make_unique<RemoteView>(*stub_, std::move(description));
}

StatusOr<pb::DbVersion> Client::Publish(pb::Publication publication) {
  publication.set_publisher(Submitter());
  publication.set_nonce(RandomId() | 1);
  return stub_->Call(&Rpc::Publish, publication);
}

StatusOr<pb::Db> Client::Fetch(const pb::DbRef& ref) { return stub_->Call(&Rpc::Fetch, ref); }

StatusOr<pb::DbVersions> Client::Versions(const std::string& name) {
  pb::DbRef ref;
  ref.set_name(name);
  return stub_->Call(&Rpc::Versions, ref);
}

StatusOr<pb::WorkerList> Client::Workers() { return stub_->Call(&Rpc::Workers, pb::Empty()); }

StatusOr<pb::WorkerList> Client::Drain(const pb::Draining& draining) {
  return stub_->Call(&Rpc::Drain, draining);
}

Status Client::Snapshot() { return stub_->Call(&Rpc::Snapshot, pb::Empty()).status(); }

StatusOr<pb::Pruned> Client::Prune(const pb::Pruning& pruning) {
  return stub_->Call(&Rpc::Prune, pruning);
}

StatusOr<pb::Access> Client::Issue(const pb::Grant& grant) {
  return stub_->Call(&pb::Tokens::Stub::Issue, grant);
}

StatusOr<pb::Grant> Client::Revoke(const std::string& name) {
  pb::Grant grant;
  grant.set_name(name);
  return stub_->Call(&pb::Tokens::Stub::Revoke, grant);
}

StatusOr<pb::Grants> Client::Tokens() {
  return stub_->Call(&pb::Tokens::Stub::ListTokens, pb::Empty());
}

std::string Submitter() {
  const passwd* user = getpwuid(getuid());
  return user != nullptr ? user->pw_name : fmt::format("user {}", getuid());
}

}  // namespace winnow
