#pragma once

#include "core/status.h"
#include "os/file.h"
#include "proto/job.pb.h"

namespace winnow {

// Makes the sheet at `path` the job's explicit list of configs. A row that is repeated counts once.
//
// If the job has no parameters yet, the columns become its parameters. Otherwise each column must
// be one of them and hold only its values, and each row is crossed with those that have no column.
Status ReadCases(const Path& path, pb::Job& job);

}  // namespace winnow
