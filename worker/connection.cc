#include "worker/connection.h"

#include <grpcpp/client_context.h>
#include <sys/file.h>

#include <thread>

#include "core/digest.h"
#include "os/mailbox.h"
#include "os/random.h"
#include "process/user.h"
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
// What a stopped worker cannot deliver in this time stays in its outbox.
constexpr Duration kLeavingTime = 5s;

class Connection {
 public:
  Connection(const WorkerSettings& settings, const Path& directory, std::unique_ptr<Outbox> outbox)
      : settings_(settings),
        channel_(OpenChannel(settings.coordinator)),
        stub_(pb::Coordinator::NewStub(channel_)),
        outbox_(std::move(outbox)),
        worker_({.directory = directory,
                 .slots = settings.slots,
                 .open = settings.open,
                 .download = std::bind_front(&Connection::Download, this),
                 .report = std::bind_front(&Connection::Report, this),
                 .log = settings.log,
                 .tool_cache_bytes = settings.tool_cache_bytes},
                settings.name, [this](pb::FromWorker message) {
                  if (!leaving_) outgoing_.Put(std::move(message));
                }) {}

  Status Run(const std::stop_token& told) {
    std::stop_source leave;
    const std::stop_callback pass_on(told, [&] { leave.request_stop(); });
    const std::jthread idler([&](const std::stop_token& ended) { LeaveWhenIdle(leave, ended); });
    const std::stop_token stop = leave.get_token();
    std::string reported;
    while (!stop.stop_requested()) {
      const grpc::Status ending = Converse(stop);
      if (!IsCutOff(ending) && !ending.ok()) return Broken("{}", ending.error_message());
      if (stop.stop_requested()) break;
      const Status why = Unreachable(settings_.coordinator, ending);
      // At first it is the access file that is wrong. Later, an impostor must not end the worker.
      if (IsUntrusted(ending) && connections_ == 0) return why;
      // Each attempt fails in much the same way.
      const std::string outage = fmt::format("{} {}", connections_, IsUntrusted(ending));
      if (std::exchange(reported, outage) != outage) {
        settings_.log("disconnected", {{"reason", Message(why)}});
      }
      AwaitConnection(*channel_);
    }
    return OkStatus();
  }

 private:
  void LeaveWhenIdle(std::stop_source& leave, const std::stop_token& ended) {
    if (settings_.idle_exit == Duration::zero()) return;
    Mailbox<bool> wake;
    const std::stop_callback on_end(ended, [&] { wake.Close(); });
    auto busy_at = std::chrono::steady_clock::now();
    while (wake.Take(std::min<Duration>(settings_.idle_exit, 1s))) {
      const auto now = std::chrono::steady_clock::now();
      if (active_.exchange(false) || worker_.HoldsWork()) busy_at = now;
      if (now - busy_at < settings_.idle_exit) continue;
      settings_.log("idle", {});
      leave.request_stop();
      return;
    }
  }

  // Returns when the connection is lost, or the worker has left.
  grpc::Status Converse(const std::stop_token& stop) {
    grpc::ClientContext context;
    std::unique_ptr<Stream> stream;
    {
      const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
      stream = stub_->Work(&context);
      stream->WaitForInitialMetadata();
      if (!context.GetServerInitialMetadata().contains(kAdmittedHeader)) return stream->Finish();
    }
    ++connections_;
    settings_.log("connected", {{"address", settings_.coordinator.address}});

    outgoing_.Take(0ms);  // The coordinator will ask again for whatever these said.
    outbox_->Rewind();
    pb::FromWorker hello;
    *hello.mutable_hello() = worker_.Greet();
    for (const auto& device : settings_.devices) *hello.mutable_hello()->add_devices() = device;
    stream->Write(hello);
    std::jthread writer([&](const std::stop_token& ended) { Write(*stream, ended); });
    // Reading is what answers pings, so it must not wait for a message to be handled.
    Mailbox<pb::ToWorker> incoming;
    std::jthread reader([&] {
      for (pb::ToWorker message; stream->Read(&message);) {
        if (message.has_receipt()) outbox_->Acknowledge(message.receipt());
        incoming.Put(std::move(message));
      }
      incoming.Close();
    });

    const std::string refusal = Obey(incoming, stop);
    if (stop.stop_requested()) {
      Leave(incoming);
      context.TryCancel();
    }
    reader.join();
    worker_.CutOff();
    writer.request_stop();
    outgoing_.Put({});
    writer.join();
    const grpc::Status ending = stream->Finish();
    return refusal.empty() ? ending : grpc::Status(grpc::FAILED_PRECONDITION, refusal);
  }

  // Until the connection ends or a stop is requested. Returns the coordinator's refusal, if any.
  std::string Obey(Mailbox<pb::ToWorker>& incoming, const std::stop_token& stop) {
    const std::stop_callback wake(stop, [&] { incoming.Put({}); });
    std::string refusal;
    while (const auto messages = stop.stop_requested() ? std::nullopt : incoming.Take()) {
      for (const pb::ToWorker& message : *messages) {
        if (message.has_refusal()) refusal = message.refusal();
        if (message.has_lease() || message.has_relayed()) active_ = true;
        worker_.Handle(message);
      }
    }
    return refusal;
  }

  void Leave(Mailbox<pb::ToWorker>& incoming) {
    leaving_ = true;
    worker_.HandBack();
    const auto deadline = std::chrono::steady_clock::now() + kLeavingTime;
    while (!outbox_->empty() && std::chrono::steady_clock::now() < deadline) {
      const auto messages = incoming.Take(kDeliveryInterval);
      if (!messages) return;
      for (const pb::ToWorker& message : *messages) {
        if (message.has_lease()) worker_.Handle(message);  // With no job open, it is declined.
      }
    }
  }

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

  // One that is cut off goes on from where it was, once the coordinator is back.
  Status Download(const std::string& digest, const Services::Consume& into,
                  const std::stop_token& stop) {
    pb::Portion blob;
    blob.set_digest(digest);
    Digest received;
    while (true) {
      grpc::ClientContext context;
      const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
      const auto reader = stub_->Download(&context, blob);
      for (pb::Piece piece; reader->Read(&piece);) {
        active_ = true;
        received.Append(piece.data());
        RETURN_IF_ERROR(into(piece.data()));
        blob.set_offset(blob.offset() + piece.data().size());
      }
      const grpc::Status ending = reader->Finish();
      if (ending.ok()) break;
      if (!IsCutOff(ending) || stop.stop_requested()) return FromGrpc(ending);
      AwaitConnection(*channel_);
    }
    return received.Hex() == digest ? OkStatus() : Broken("the store's copy is damaged");
  }

  const WorkerSettings& settings_;
  const std::shared_ptr<grpc::Channel> channel_;
  const std::unique_ptr<pb::Coordinator::Stub> stub_;
  const std::unique_ptr<Outbox> outbox_;
  Mailbox<pb::FromWorker> outgoing_;
  std::atomic<bool> leaving_ = false;
  std::atomic<bool> active_ = false;  // It has been sent work since LeaveWhenIdle last looked.
  uint64_t connections_ = 0;
  Worker worker_;
};

// A worker changes who may enter its directory and empties parts of it, so it takes none that holds
// anything of anyone else's. One that it has used is left as it is: another worker may be in it.
Status AdoptDirectory(const Path& directory) {
  std::error_code error;
  if (is_regular_file(directory / "lock", error)) return OkStatus();
  // What clears a scratch disk of old or empty files takes the lock, and leaves the directories.
  const bool used = is_directory(directory / "outbox", error);
  for (const auto& entry : std::filesystem::directory_iterator(directory, error)) {
    const Path name = entry.path().filename();
    if (name == "lock" || name == "lost+found") continue;
    if (used && (name == "outbox" || name == "cache" || name == "tools" || name == "jobs"))
      continue;
    return BadInput("{} holds {}, which is not a worker's; give --dir a new or empty directory",
                    directory.string(), name.string());
  }
  return MakePrivateDirectory(directory);
}

}  // namespace

Status RunWorker(const WorkerSettings& settings, std::stop_token stop) {
  const Path directory = absolute(settings.directory);
  RETURN_IF_ERROR(AdoptDirectory(directory));
  ASSIGN_OR_RETURN(const Fd lock, OpenFile(directory / "lock", O_RDWR | O_CREAT));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    return BadInput("another worker is using {}; give each its own --dir", directory.string());
  }
  RETURN_IF_ERROR(MakePrivateDirectory(directory));
  RETURN_IF_ERROR(MakeReachableDirectory(directory));
  std::error_code ignored;
  std::filesystem::remove_all(ReachableDirectory(directory) / "jobs", ignored);
  ASSIGN_OR_RETURN(auto outbox, Outbox::Open(directory / "outbox", RandomId()));

  return Connection(settings, directory, std::move(outbox)).Run(stop);
}

}  // namespace winnow
