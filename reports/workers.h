#pragma once

#include "proto/operations.pb.h"
#include "reports/job_view.h"

namespace winnow {

// A row for each card, with what it is doing and where its time has gone.
Status WriteWorkersText(const pb::WorkerList& list, const Sink& sink);
Status WriteWorkersJson(const pb::WorkerList& list, const Sink& sink);

}  // namespace winnow
