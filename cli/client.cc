#include "cli/client.h"

#include <grpcpp/client_context.h>
#include <pwd.h>
#include <unistd.h>

#include <set>

#include "core/digest.h"
#include "proto/outcome.h"
#include "proto/rpc/channel.h"
#include "proto/rpc/service.grpc.pb.h"

namespace winnow {

struct Client::Stub {
  template <typename Request, typename Response>
  StatusOr<Response> Call(grpc::Status (pb::Coordinator::Stub::*method)(grpc::ClientContext*,
                                                                        const Request&, Response*),
                          const Request& request) {
    grpc::ClientContext context;
    Response response;
    RETURN_IF_ERROR(FromGrpc((rpc.*method)(&context, request, &response)));
    return response;
  }

  pb::Coordinator::Stub rpc;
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

StatusOr<std::string> Send(Rpc& stub, const Contents& contents) {
  grpc::ClientContext context;
  pb::Blob blob;
  const auto writer = stub.Upload(&context, &blob);
  const Status read = ForEachPiece(contents, [&](std::string_view bytes) {
    pb::Piece piece;
    piece.set_data(bytes.data(), bytes.size());
    return writer->Write(piece) ? OkStatus() : Broken("the upload was cut off");
  });
  writer->WritesDone();
  RETURN_IF_ERROR(FromGrpc(writer->Finish()));
  RETURN_IF_ERROR(read);
  return blob.digest();
}

Status Follow(grpc::ClientContext& context, grpc::ClientReader<pb::Progress>& reader,
              const Client::OnProgress& on_progress, const std::stop_token& stop) {
  const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
  for (pb::Progress progress; reader.Read(&progress);) on_progress(progress);
  const Status status = FromGrpc(reader.Finish());
  const bool cut_off = absl::IsCancelled(status) && !stop.stop_requested();
  return cut_off ? Broken("the coordinator has stopped") : status;
}

}  // namespace

class Client::RemoteView : public JobView {
 public:
  RemoteView(Stub& stub, pb::Description description)
      : stub_(stub), description_(std::move(description)) {}

  const pb::Job& job() const override { return description_.job(); }
  const pb::JobStatus& status() const override { return description_.status(); }

  Status ForEachResult(const pb::Contest& contest, const Visit& visit) const override {
    grpc::ClientContext context;
    const auto reader = stub_.rpc.Results(&context, RefTo(contest, 0));
    pb::Result result;
    for (pb::Page page; reader->Read(&page);) {
      for (int i = 0; i < page.results_size(); ++i) {
        if (!result.ParseFromString(page.results(i)))
          return Broken("the store holds a damaged result");
        if (Deciding(result) != nullptr) RETURN_IF_ERROR(visit(page.indices(i), result));
      }
    }
    return FromGrpc(reader->Finish());
  }

  StatusOr<pb::Result> ResultOf(const pb::Contest& contest, Index index) const override {
    return stub_.Call(&Rpc::ResultOf, RefTo(contest, index));
  }

  StatusOr<std::string> ArtifactsOf(const pb::Contest& contest, Index index) const override {
    ASSIGN_OR_RETURN(pb::Piece archive, stub_.Call(&Rpc::ArtifactsOf, RefTo(contest, index)));
    return std::move(*archive.mutable_data());
  }

 private:
  static pb::CandidateRef RefTo(const pb::Contest& contest, Index index) {
    pb::CandidateRef candidate;
    candidate.set_contest(contest.id());
    candidate.set_index(index);
    return candidate;
  }

  Stub& stub_;
  const pb::Description description_;
};

Client::Client(const Endpoint& endpoint)
    : stub_(new Stub{pb::Coordinator::Stub(OpenChannel(endpoint))}) {}

Client::~Client() = default;

Status Client::Upload(Draft& draft) {
  if (draft.files.empty()) return OkStatus();
  pb::Blobs all;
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
    all.add_digests(file.digest());
  }
  ASSIGN_OR_RETURN(const pb::Blobs lacking, stub_->Call(&Rpc::Missing, all));
  std::set<std::string> missing(lacking.digests().begin(), lacking.digests().end());
  for (const pb::File& file : draft.job.files()) {
    if (missing.erase(file.digest()) == 0) continue;
    ASSIGN_OR_RETURN(const std::string digest, Send(stub_->rpc, draft.files[file.name()]));
    if (digest != file.digest())
      return BadInput("{} changed while it was read; try again", file.name());
  }
  return OkStatus();
}

Status Client::Submit(const pb::Submission& submission, const OnProgress& on_progress,
                      std::stop_token stop) {
  grpc::ClientContext context;
  return Follow(context, *stub_->rpc.Submit(&context, submission), on_progress, stop);
}

Status Client::Watch(const std::string& id, const OnProgress& on_progress, std::stop_token stop) {
  grpc::ClientContext context;
  return Follow(context, *stub_->rpc.Watch(&context, RefTo(id)), on_progress, stop);
}

StatusOr<pb::JobRecord> Client::Steer(const std::string& id, pb::Control control) {
  *control.mutable_job() = RefTo(id);
  return stub_->Call(&Rpc::Steer, control);
}

StatusOr<pb::JobList> Client::List() { return stub_->Call(&Rpc::List, pb::Empty()); }

StatusOr<std::unique_ptr<JobView>> Client::View(const std::string& id) {
  ASSIGN_OR_RETURN(pb::Description description, stub_->Call(&Rpc::Describe, RefTo(id)));
  return std::make_unique<RemoteView>(*stub_, std::move(description));
}

std::string Submitter() {
  const passwd* user = getpwuid(getuid());
  return user != nullptr ? user->pw_name : fmt::format("user {}", getuid());
}

}  // namespace winnow
