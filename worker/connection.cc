#include "worker/connection.h"

#include <grpcpp/client_context.h>
#include <sys/file.h>

#include <thread>

#include "core/digest.h"
#include "os/mailbox.h"
#include "os/random.h"
#include "proto/rpc/channel.h"
#include "proto/rpc/service.grpc.pb.h"
#include "worker/outbox.h"
#include "worker/worker.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using Stream = grpc::ClientReaderWriter<pb::FromWorker, pb::ToWorker>;

// Results wait this long for company, unless the coordinator is waiting for them.
constexpr Duration kDeliveryInterval = 25ms;

class Connection {
 public:
  Connection(const WorkerSettings& settings, const Path& directory, std::unique_ptr<Outbox> outbox)
      : settings_(settings),
        stub_(pb::Coordinator::NewStub(OpenChannel(settings.coordinator))),
        outbox_(std::move(outbox)),
        worker_({.directory = directory,
                 .slots = settings.slots,
                 .open = settings.open,
                 .download = std::bind_front(&Connection::Download, this),
                 .report = std::bind_front(&Connection::Report, this)},
                settings.name,
                [this](pb::FromWorker message) { outgoing_.Put(std::move(message)); }) {}

  // Returns when the connection is lost, with an error if there is no point in another.
  Status Converse(const std::stop_token& stop) {
    grpc::ClientContext context;
    context.set_wait_for_ready(true);
    const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
    const std::unique_ptr<Stream> stream = stub_->Work(&context);

    outgoing_.Take(0ms);  // The coordinator will ask again for whatever these said.
    outbox_->Rewind();
    pb::FromWorker hello;
    *hello.mutable_hello() = worker_.Greet();
    if (stream->Write(hello)) settings_.log("connected to " + settings_.coordinator.address);
    std::jthread writer([&](const std::stop_token& ended) { Write(*stream, ended); });

    Status refusal;
    for (pb::ToWorker message; stream->Read(&message);) {
      if (message.has_receipt()) outbox_->Acknowledge(message.receipt());
      if (message.has_refusal()) refusal = Broken("{}", message.refusal());
      worker_.Handle(message);
    }
    writer.request_stop();
    outgoing_.Put({});
    writer.join();
    const Status ending = FromGrpc(stream->Finish());
    if (absl::IsUnauthenticated(ending) || absl::IsPermissionDenied(ending)) return ending;
    if (!stop.stop_requested()) settings_.log("lost the coordinator: " + Message(ending));
    return refusal;
  }

 private:
  // Results go first, so that the coordinator never deals what is already done. An empty message
  // only wakes this up.
  void Write(Stream& stream, const std::stop_token& ended) {
    while (!ended.stop_requested()) {
      const std::vector<pb::FromWorker> messages = *outgoing_.Take(kDeliveryInterval);
      for (pb::Delivery& delivery : outbox_->TakeUnsent()) {
        pb::FromWorker message;
        *message.mutable_delivery() = std::move(delivery);
        if (!stream.Write(message)) return;
      }
      for (const pb::FromWorker& message : messages) {
        if (message.kind_case() != pb::FromWorker::KIND_NOT_SET && !stream.Write(message)) return;
      }
    }
  }

  void Report(const pb::Entry& entry) {
    outbox_->Append(entry);
    if (entry.ends_lease()) outgoing_.Put({});
  }

  Status Download(const std::string& digest, AtomicFile& into, const std::stop_token& stop) {
    grpc::ClientContext context;
    context.set_wait_for_ready(true);
    const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
    pb::Blob blob;
    blob.set_digest(digest);
    const auto reader = stub_->Download(&context, blob);
    Digest received;
    for (pb::Piece piece; reader->Read(&piece);) {
      received.Append(piece.data());
      RETURN_IF_ERROR(into.Write(piece.data()));
    }
    RETURN_IF_ERROR(FromGrpc(reader->Finish()));
    return received.Hex() == digest ? OkStatus() : Broken("the store's copy is damaged");
  }

  const WorkerSettings& settings_;
  const std::unique_ptr<pb::Coordinator::Stub> stub_;
  const std::unique_ptr<Outbox> outbox_;
  Mailbox<pb::FromWorker> outgoing_;
  Worker worker_;
};

}  // namespace

Status RunWorker(const WorkerSettings& settings, std::stop_token stop) {
  const Path directory = absolute(settings.directory);
  RETURN_IF_ERROR(MakePrivateDirectory(directory));
  ASSIGN_OR_RETURN(const Fd lock, OpenFile(directory / "lock", O_RDWR | O_CREAT));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    return BadInput("another worker is using {}; give each its own --dir", directory.string());
  }
  std::error_code ignored;
  std::filesystem::remove_all(directory / "jobs", ignored);
  ASSIGN_OR_RETURN(auto outbox, Outbox::Open(directory / "outbox", RandomId()));

  Connection connection(settings, directory, std::move(outbox));
  while (!stop.stop_requested()) {
    RETURN_IF_ERROR(connection.Converse(stop));
    if (!stop.stop_requested()) std::this_thread::sleep_for(50ms);
  }
  return OkStatus();
}

}  // namespace winnow
