#pragma once

#include "core/status.h"
#include "proto/protocol.pb.h"

namespace winnow {

// Refuses what the scheduler could not safely be given: it trusts a job's indices and sizes. The
// command line never makes such a submission, but any holder of a token can.
Status CheckSubmission(const pb::Submission& submission);

// Whether the coordinator can count all the outcomes that a worker reports.
bool HasKnownOutcomes(const pb::Entry& entry);

}  // namespace winnow
