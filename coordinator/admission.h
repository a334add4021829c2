#pragma once

#include "core/status.h"
#include "proto/protocol.pb.h"

namespace winnow {

// Refuses what the scheduler could not safely be given: it trusts a job's indices and sizes. The
// command line never makes such a submission, but any holder of a token can.
Status CheckSubmission(const pb::Submission& submission);

}  // namespace winnow
