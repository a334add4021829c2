#pragma once

#include "core/status.h"
#include "os/file.h"

namespace winnow::rocmlir {

inline constexpr const char* kGenerator = "bin/rocmlir-gen";

bool IsBuild(const Path& folder);

// The absolute directory that has bin/rocmlir-gen. Unless one is `given`, that is the first of `.`,
// `build` and the one on PATH, or else the only one in this git checkout or in $WORKSPACE.
StatusOr<Path> FindBuildDirectory(const Path& given);

}  // namespace winnow::rocmlir
