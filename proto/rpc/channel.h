// What both ends of a connection share.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/support/status.h>

#include <memory>

#include "core/status.h"
#include "proto/endpoint.h"

namespace winnow {

// Above the largest job, whose explicit list of cases travels in one message.
inline constexpr int kMaxMessageBytes = 256 << 20;

std::shared_ptr<grpc::Channel> OpenChannel(const Endpoint& endpoint);

// The two libraries number their codes alike.
grpc::Status ToGrpc(const Status& status);
Status FromGrpc(const grpc::Status& status);

}  // namespace winnow
