#include "proto/rpc/channel.h"

#include <absl/synchronization/mutex.h>
#include <grpc/grpc.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <thread>

#include "proto/protocol.pb.h"

// Newer gRPCs log through abseil.
#if __has_include(<absl/log/globals.h>)
#include <absl/log/globals.h>
#endif

namespace winnow {

using namespace std::chrono_literals;

std::shared_ptr<grpc::Channel> OpenChannel(const Endpoint& endpoint) {
  SilenceGrpc();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetUserAgentPrefix(fmt::format("{}{}", kAgentPrefix, static_cast<int>(pb::PROTOCOL)));
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (endpoint.is_local()) {
    return grpc::CreateCustomChannel(endpoint.address, grpc::InsecureChannelCredentials(),
                                     arguments);
  }
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingAfterMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  arguments.SetInt(kPingTimeoutArgument, kPingTimeoutMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 700);
  // Despite its name, how long one attempt to connect may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 6000);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  arguments.SetSslTargetNameOverride(endpoint.server_name);
  const auto credentials = grpc::CompositeChannelCredentials(
      grpc::SslCredentials({.pem_root_certs = endpoint.authority}),
      grpc::AccessTokenCredentials(endpoint.token));
  return grpc::CreateCustomChannel("dns:///" + endpoint.address, credentials, arguments);
}

void AwaitConnection(grpc::Channel& channel) {
  std::this_thread::sleep_for(20ms);
  channel.WaitForConnected(std::chrono::system_clock::now() + 500ms);
}

void SilenceGrpc() {
  // Debian's abseil would track the order of every lock that gRPC takes, under one global lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
#if __has_include(<absl/log/globals.h>)
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
#else
  gpr_set_log_function([](gpr_log_func_args*) {});
#endif
  // Never undone. Shutting gRPC down waits up to 10 s for a poller that any full socket starts.
  grpc_init();
}

grpc::Status ToGrpc(const Status& status) {
  // The message travels in a header, and a peer refuses headers over 8 KB once they are escaped.
  constexpr size_t kMaxMessage = 2000;
  // The two libraries number their codes alike.
  const grpc::Status same(static_cast<grpc::StatusCode>(status.code()),
                          Message(status).substr(0, kMaxMessage));
  return IsCutOff(same) ? grpc::Status(grpc::ABORTED, same.error_message()) : same;
}

Status FromGrpc(const grpc::Status& status) {
  if (status.error_code() == grpc::ABORTED) return Broken("{}", status.error_message());
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

bool IsCutOff(const grpc::Status& status) {
  const grpc::StatusCode code = status.error_code();
  return code == grpc::UNAVAILABLE || code == grpc::CANCELLED || code == grpc::UNKNOWN ||
         code == grpc::INTERNAL;
}

bool IsUntrusted(const grpc::Status& status) {
  const std::string message = status.error_message();
  return message.find("Ssl handshake failed") != std::string::npos ||
         message.find("is not in peer certificate") != std::string::npos;
}

Status Unreachable(const Endpoint& endpoint, const grpc::Status& status) {
  if (endpoint.is_local()) return Broken("the coordinator has stopped");
  if (IsUntrusted(status)) {
    return Broken(
        "what answers at {} lacks the certificate that the access file names; if the coordinator "
        "has a new store or certificate, get a new access file from it",
        endpoint.address);
  }
  const std::string message = status.error_message();
  const size_t colon = message.rfind(": ");
  return Broken(
      "cannot reach the coordinator at {} ({}); check that `winnow coordinator` runs "
      "there and listens on that address",
      endpoint.address, colon == std::string::npos ? message : message.substr(colon + 2));
}

}  // namespace winnow
