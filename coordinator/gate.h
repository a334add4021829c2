#pragma once

#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/server_context.h>

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "coordinator/keyring.h"
#include "coordinator/rate_limit.h"
#include "os/log.h"

namespace winnow {

// Lets calls in by their tokens. Thread-safe.
class Gate {
 public:
  Gate(Keyring& keyring, Log log) : keyring_(keyring), log_(std::move(log)) {}

  // Checks the version, token and role of every call from its headers, before any of its messages
  // is read or a thread is spent on it. The store's socket needs no token.
  std::shared_ptr<grpc::AuthMetadataProcessor> Guard(bool for_socket);
  // The same check of a token and its role, given an Authorization header.
  StatusOr<pb::Grant> Admit(std::string_view authorization, std::string_view method);

  // Runs a call's handler with the caller's rights. The call is cancelled if they are revoked.
  grpc::Status Serve(grpc::ServerContext* context,
                     const std::function<Status(const pb::Grant&)>& handler);
  StatusOr<pb::Grant> Revoke(const std::string& name);

  // Counts a refusal, and logs it unless there have been too many.
  void Refused(const Status& why, const std::string& peer = "");
  uint64_t refusals() const { return refusals_; }

 private:
  class Processor;

  StatusOr<pb::Grant> Identify(std::string_view authorization) const;

  Keyring& keyring_;
  const Log log_;
  std::atomic<uint64_t> refusals_ = 0;
  std::mutex mutex_;                                   // Guards the rest.
  std::map<grpc::ServerContext*, std::string> calls_;  // With their tokens' names.
  RateLimit logging_{/*burst=*/100, /*per_second=*/1};
};

}  // namespace winnow
