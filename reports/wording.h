// Figures and facts as reports put them to people. All of it is printable.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "proto/job.pb.h"
#include "proto/records.pb.h"

namespace winnow {

// "81.23 us"; "2.50 s"; "3h05m".
std::string TimeText(double ns);
// "0.4%"
std::string PercentText(double fraction);
// "12,345"
std::string CountText(uint64_t count);
// "1 case"; "12,345 cases".
std::string Counted(uint64_t count, std::string_view noun);

// What the job calls a candidate: "case" or "config".
std::string_view CandidateNoun(const pb::Job& job);

// "7", or "merged" for a job that was joined from shards and so is in no store.
std::string JobId(const pb::JobRecord& record);
// "gemm"; "gemm, shard 1/4".
std::string JobLabel(const pb::Job& job, const pb::JobRecord& record);
// "running", "paused", "done" and so on.
std::string StateName(const pb::JobRecord& record);
// "compiling", "devices", "workers" or "other jobs"; empty unless it is running and that is known.
std::string_view BottleneckName(const pb::JobStatus& status);
// "Job 7 (gemm) is done"
std::string StateText(const pb::Job& job, const pb::JobRecord& record);
// "12 of 40 configs: 11 ok, 1 run_error; 3 reused"
std::string CountsText(const pb::Job& job, const pb::JobStatus& status);
// "3.10 s wall, 4.90 s compiling, 400.0 ms on devices"
std::string SecondsText(const pb::JobStatus& status);

// "gemm on sm_90 H100"
std::string ContestText(const pb::Job& job, const pb::Contest& contest);
// "run_error in run: killed by SIGSEGV"
std::string FailureText(const pb::Failure& failure, bool flaky = false);
// "+3.1% (2.0% to 4.2%)"; empty without a runner-up.
std::string MarginText(const pb::Ranking& ranking);

}  // namespace winnow
