#include "coordinator/gate.h"

#include "coordinator/rights.h"
#include "db/rows.h"
#include "os/clock.h"
#include "proto/rpc/channel.h"

namespace winnow {
namespace {

std::string_view Header(const grpc::AuthMetadataProcessor::InputMetadata& headers,
                        const char* name) {
  const auto found = headers.find(name);
  if (found == headers.end()) return "";
  return {found->second.data(), found->second.size()};
}

// Other programs, such as a health probe, state no version.
Status CheckVersion(std::string_view agent) {
  if (!agent.starts_with(kAgentPrefix)) return OkStatus();
  agent.remove_prefix(kAgentPrefix.size());
  const std::string_view version = agent.substr(0, std::min<size_t>(agent.find(' '), 10));
  if (version == std::to_string(pb::PROTOCOL)) return OkStatus();
  return absl::FailedPreconditionError(fmt::format(
      "this winnow speaks protocol {} and the coordinator {}; use one version of winnow", version,
      static_cast<int>(pb::PROTOCOL)));
}

}  // namespace

class Gate::Processor : public grpc::AuthMetadataProcessor {
 public:
  Processor(Gate& gate, bool for_socket) : gate_(gate), for_socket_(for_socket) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& headers, grpc::AuthContext*, OutputMetadata*,
                       OutputMetadata*) override {
    const Status version = CheckVersion(Header(headers, "user-agent"));
    if (!version.ok()) gate_.Refused(version);
    if (!version.ok() || for_socket_) return ToGrpc(version);
    return ToGrpc(gate_.Admit(Header(headers, "authorization"), Header(headers, ":path")).status());
  }

 private:
  Gate& gate_;
  const bool for_socket_;
};

std::shared_ptr<grpc::AuthMetadataProcessor> Gate::Guard(bool for_socket) {
  return std::make_shared<Processor>(*this, for_socket);
}

StatusOr<pb::Grant> Gate::Admit(std::string_view authorization, std::string_view method) {
  StatusOr<pb::Grant> grant = Identify(authorization);
  Status status = grant.ok() ? CheckCall(*grant, method) : grant.status();
  if (status.ok()) return grant;
  Refused(status);
  return status;
}

grpc::Status Gate::Serve(grpc::ServerContext* context,
                         const std::function<Status(const pb::Grant&)>& handler) {
  const std::string peer = context->peer();
  std::unique_lock lock(mutex_);
  const StatusOr<pb::Grant> grant =
      peer.starts_with("unix:") ? OwnersGrant()
                                : Identify(Header(context->client_metadata(), "authorization"));
  if (!grant.ok()) return ToGrpc(grant.status());
  calls_[context] = grant->name();
  lock.unlock();
  const Status status = handler(*grant);
  if (absl::IsPermissionDenied(status)) Refused(status, peer);
  lock.lock();
  calls_.erase(context);
  return ToGrpc(status);
}

StatusOr<pb::Grant> Gate::Revoke(const std::string& name) {
  ASSIGN_OR_RETURN(pb::Grant grant, keyring_.Revoke(name));
  const std::lock_guard lock(mutex_);
  for (const auto& [context, holder] : calls_) {
    if (holder == name) context->TryCancel();
  }
  return grant;
}

void Gate::Refused(const Status& why, const std::string& peer) {
  const auto count = static_cast<int64_t>(++refusals_);
  {
    const std::lock_guard lock(mutex_);
    if (!logging_.Allow(std::chrono::steady_clock::now().time_since_epoch())) return;
  }
  LogFields fields = {{"reason", Message(why)}, {"refusals", count}};
  if (!peer.empty()) fields.emplace_back("peer", peer);
  log_("refused", fields);
}

StatusOr<pb::Grant> Gate::Identify(std::string_view authorization) const {
  constexpr std::string_view kScheme = "Bearer ";
  const auto refusal = [](const std::string& why) {
    return absl::UnauthenticatedError(why + "; get a new access file from `winnow token issue`");
  };
  std::optional<pb::Grant> grant;
  if (authorization.starts_with(kScheme))
    grant = keyring_.Find(authorization.substr(kScheme.size()));
  if (!grant) return refusal("the coordinator does not know this token, or has revoked it");
  if (const int64_t end = grant->expires_unix_ms(); end != 0 && end <= NowUnixMs()) {
    return refusal(fmt::format("the token \"{}\" expired at {}", grant->name(), DateText(end)));
  }
  return *std::move(grant);
}

}  // namespace winnow
