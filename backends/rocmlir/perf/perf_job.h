// How a bench of rocMLIR carries its work. Its contenders differ in their configs: a perf config, a
// perf config with kFused, or only kLibrary.
#pragma once

#include <string>

#include "backends/rocmlir/perf/perf.pb.h"
#include "core/status.h"
#include "proto/job.pb.h"

namespace winnow::rocmlir {

inline constexpr const char* kPerfBackend = "rocmlir-perf";
inline constexpr const char* kFused = "fused";
inline constexpr const char* kLibrary = "library";
// The variable of each problem that holds its FLOPs.
inline constexpr const char* kFlops = "flops";

inline constexpr const char* kMiopen = "MIOpen";
inline constexpr const char* kHipblaslt = "hipBLASLt";
inline constexpr const char* kCk = "CK";

// Makes a job that has rocMLIR problems into the subject of a bench.
Status SetPerfWork(const pb::RocmlirPerf& work, pb::Job& job);
// The same for a tune, whose tools and settings it keeps.
Status MakePerfSubject(pb::Job& tune);

// The function of a fusion test's module that has the fused kernel.
void SetFunction(const std::string& function, pb::Problem& problem);
std::string FunctionOf(const pb::Problem& problem);

}  // namespace winnow::rocmlir
