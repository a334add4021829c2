// A sweep's commands name the build as {toolchain}, and each worker finds its own. So workers and
// shards may keep it in different places.
#pragma once

#include <memory>

#include "backends/backend.h"
#include "backends/rocmlir/dialect.h"
#include "os/file.h"

namespace winnow::rocmlir {

inline constexpr const char* kSweepBackend = "rocmlir-sweep";

// What a sweep needs to know of a build.
struct SweepTools {
  // If there is none here and it may be `elsewhere`, it is taken for a current build of
  // rocmlirTriton or of rocMLIR, as `triton` says.
  static StatusOr<SweepTools> Find(const Path& build_dir, bool elsewhere, bool triton);

  // Tells the job's workers where to look first, and which dialect its commands are in.
  void NoteIn(pb::Job& job) const;

  Path directory;      // Empty if it is not known.
  bool named = false;  // The user chose it, so no other will do.
  Dialect dialect;
  bool bare_configs = false;  // They are `gemm:v1:64,32,...`, and not `name=value` lists.
};

// The job's work is a pb::CommandWork.
StatusOr<std::unique_ptr<Workload>> OpenSweep(const pb::Job& job, const Workspace& workspace);

}  // namespace winnow::rocmlir
