#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "coordinator/coordinator.h"
#include "coordinator/gate.h"

namespace winnow {

// The calls of pb::Coordinator.
std::unique_ptr<grpc::Service> CoordinatorService(Coordinator& coordinator, Gate& gate,
                                                  int64_t max_upload_mib);

}  // namespace winnow
