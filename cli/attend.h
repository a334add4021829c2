#pragma once

#include <string>

#include "cli/session.h"

namespace winnow {

// Submits a job, shows its progress until it ends (a detached one's only once), and returns its
// record. Ctrl-C interrupts it.
StatusOr<pb::JobRecord> SubmitAndAttend(Session& session, const pb::Submission& submission);

// The same for a job that is already there, which Ctrl-C leaves running.
StatusOr<pb::JobRecord> Attend(Session& session, const pb::Job& job, uint64_t id);

}  // namespace winnow
