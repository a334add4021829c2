#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "coordinator/certificate.h"
#include "coordinator/dashboard.h"
#include "coordinator/rights.h"
#include "coordinator/server.h"
#include "coordinator/service.h"
#include "proto/rpc/access_file.h"
#include "proto/rpc/channel.h"
#include "proto/rpc/service.grpc.pb.h"

namespace winnow {
namespace {

using Context = grpc::ServerContext;

constexpr int kMaxCallsOnOneConnection = 64;
constexpr int kMaxHeaderBytes = 8 << 10;
constexpr int kHandshakeMs = 10'000;
constexpr int kIdleMs = 30'000;

class TokenService : public pb::Tokens::Service {
 public:
  // `access` lacks only a token.
  TokenService(Keyring& keyring, Gate& gate, pb::Access access, Log log)
      : keyring_(keyring), gate_(gate), access_(std::move(access)), log_(std::move(log)) {}

  grpc::Status Issue(Context*, const pb::Grant* grant, pb::Access* access) override {
    const StatusOr<std::string> token = keyring_.Issue(*grant);
    if (!token.ok()) return ToGrpc(token.status());
    log_("token_issued", {{"name", grant->name()}});
    *access = access_;
    access->set_token(*token);
    return grpc::Status::OK;
  }

  grpc::Status Revoke(Context*, const pb::Grant* named, pb::Grant* grant) override {
    const StatusOr<pb::Grant> revoked = gate_.Revoke(named->name());
    if (!revoked.ok()) return ToGrpc(revoked.status());
    log_("token_revoked", {{"name", named->name()}});
    *grant = *revoked;
    return grpc::Status::OK;
  }

  grpc::Status ListTokens(Context*, const pb::Empty*, pb::Grants* grants) override {
    *grants = keyring_.List();
    return grpc::Status::OK;
  }

  Status WriteAccessFiles(const Path& directory) const {
    pb::Grant worker;
    worker.set_name("worker");
    worker.set_role(pb::Grant::WORKER);
    worker.add_pools(kDefaultPool);
    pb::Grant client = OwnersGrant();
    client.set_name("client");
    for (const pb::Grant& grant : {worker, client}) {
      pb::Access access = access_;
      ASSIGN_OR_RETURN(*access.mutable_token(), keyring_.Standing(grant));
      const Path path = directory / (grant.name() + ".json");
      // A coordinator must be able to start again on a full disk.
      if (ReadFile(path, 1 << 20).value_or("") == AccessFileText(access)) continue;
      RETURN_IF_ERROR(WriteFile(path, AccessFileText(access)));
    }
    return OkStatus();
  }

  const std::string& address() const { return access_.address(); }

 private:
  Keyring& keyring_;
  Gate& gate_;
  const pb::Access access_;
  const Log log_;
};

void LimitConnections(grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingAfterMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  builder.AddChannelArgument(kPingTimeoutArgument, kPingTimeoutMs);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxCallsOnOneConnection);
  builder.AddChannelArgument(GRPC_ARG_MAX_METADATA_SIZE, kMaxHeaderBytes);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakeMs);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, kIdleMs);
}

StatusOr<std::unique_ptr<Listener>> Listen(const HostPort& address, Keyring::Port use,
                                           Keyring& keyring) {
  StatusOr<std::unique_ptr<Listener>> listener;
  if (address.port == 0) listener = Listener::Open({address.host, keyring.port(use)});
  if (!listener.ok()) listener = Listener::Open(address);
  if (listener.ok()) RETURN_IF_ERROR(keyring.set_port(use, (*listener)->port()));
  return listener;
}

class GrpcServer : public Server {
 public:
  ~GrpcServer() override {
    web_.reset();
    dashboard_.reset();
    listener_.reset();
    if (coordinator_) {
      const auto stopping = [](Scheduler& scheduler) {
        scheduler.Stopping();
        return OkStatus();
      };
      coordinator_->Call(stopping).IgnoreError();
    }
    if (server_) server_->Shutdown(std::chrono::system_clock::now());
  }

  Status Open(const Settings& settings) {
    SilenceGrpc();
    grpc::EnableDefaultHealthCheckService(settings.network.has_value());
    if (settings.network) grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    const Path access = settings.store / "access";
    ASSIGN_OR_RETURN(keyring_, Keyring::Open(access / "keyring"));
    gate_ = std::make_unique<Gate>(*keyring_, settings.log);
    const auto local = grpc::experimental::LocalServerCredentials(UDS);
    local->SetAuthMetadataProcessor(gate_->Guard(/*for_socket=*/true));
    builder.AddListeningPort(settings.socket, local);
    if (settings.network) RETURN_IF_ERROR(AddNetwork(settings, access, builder));

    ASSIGN_OR_RETURN(coordinator_,
                     Coordinator::Open(settings.store, settings.embedded, settings.log));
    service_ = CoordinatorService(*coordinator_, *gate_, settings.max_upload_mib);
    builder.RegisterService(service_.get());
    server_ = builder.BuildAndStart();
    if (!server_) return Broken("cannot listen in {}", settings.store.string());
    if (!settings.network) return OkStatus();

    listener_->Start(
        [this, listening = listener_->fd()](int fd) {
          grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
          connection.listener_fd = listening;
          connection.fd = fd;
          acceptor_->HandleNewConnection(&connection);
        },
        std::bind_front(&Gate::Refused, gate_.get()));
    LogFields fields = {{"address", tokens_->address()}, {"access", access.string()}};
    if (settings.network->dashboard) {
      ASSIGN_OR_RETURN(const std::string url, ServeDashboard(*settings.network));
      fields.emplace_back("dashboard", url);
    }
    RETURN_IF_ERROR(tokens_->WriteAccessFiles(access));
    settings.log("serving", fields);
    return OkStatus();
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
  Status AddNetwork(const Settings& settings, const Path& directory, grpc::ServerBuilder& builder) {
    const Network& network = *settings.network;
    RETURN_IF_ERROR(MakePrivateDirectory(directory));
    ASSIGN_OR_RETURN(certificate_,
                     network.certificate.empty()
                         ? OwnCertificate(directory)
                         : SiteCertificate(network.certificate, network.key, network.authority,
                                           network.advertise.host));
    ASSIGN_OR_RETURN(listener_, Listen(network.listen, Keyring::Port::kService, *keyring_));

    grpc::SslServerCredentialsOptions options;
    options.pem_key_cert_pairs.push_back({certificate_.key, certificate_.chain});
    const auto credentials = grpc::SslServerCredentials(options);
    credentials->SetAuthMetadataProcessor(gate_->Guard(/*for_socket=*/false));
    acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials);
    LimitConnections(builder);

    HostPort advertised = network.advertise;
    if (advertised.port == 0) advertised.port = listener_->port();
    pb::Access access;
    access.set_address(advertised.ToString());
    access.set_server_name(certificate_.server_name);
    access.set_authority(certificate_.authority);
    tokens_ = std::make_unique<TokenService>(*keyring_, *gate_, access, settings.log);
    builder.RegisterService(tokens_.get());
    return OkStatus();
  }

  // Returns where a browser finds it.
  StatusOr<std::string> ServeDashboard(const Network& network) {
    HostPort address = *network.dashboard;
    ASSIGN_OR_RETURN(auto listener, Listen(address, Keyring::Port::kDashboard, *keyring_));
    address.port = listener->port();
    dashboard_ = std::make_unique<Dashboard>(
        *coordinator_, *gate_,
        std::vector{address.host, network.advertise.host, network.host_name});
    ASSIGN_OR_RETURN(web_, WebServer::Start(std::move(listener), certificate_,
                                            std::bind_front(&Dashboard::Answer, dashboard_.get())));
    if (address.everywhere()) address.host = network.host_name;
    return fmt::format("https://{}/", address.ToString());
  }

  std::unique_ptr<Keyring> keyring_;
  std::unique_ptr<Gate> gate_;
  std::unique_ptr<Coordinator> coordinator_;
  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<TokenService> tokens_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<Listener> listener_;
  std::unique_ptr<Dashboard> dashboard_;
  std::unique_ptr<WebServer> web_;
  Certificate certificate_;
};

}  // namespace

StatusOr<std::unique_ptr<Server>> Server::Start(const Settings& settings) {
  auto server = std::make_unique<GrpcServer>();
  RETURN_IF_ERROR(server->Open(settings));
  return server;
}

}  // namespace winnow
