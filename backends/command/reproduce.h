#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "backends/command/plan.h"
#include "proto/job.pb.h"

namespace winnow::command {

// What the lookup given to Reproduce must put for the case's directory. No value can hold it.
inline constexpr std::string_view kNewDirectory("\0", 1);

// One line for a POSIX shell in the job file's directory. It runs a case up to and including the
// stage `last`, in a new temporary directory and with the environment that a case has. Inherited
// variables are named, and their values never written down.
std::string Reproduce(const pb::Job& job, const Plan& plan, size_t last,
                      const Template::Lookup& lookup);

}  // namespace winnow::command
