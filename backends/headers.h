#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/status.h"
#include "os/file.h"

namespace winnow {

// Digest of `files` and of every file that compiling them with `options` could read, in the job's
// directory `root` or outside it. It does not depend on where `root` is.
//
// NVRTC, hipRTC and commands cannot list what they read, so this follows each #include by its text,
// whatever #if surrounds it, into every directory that has such a file. That errs only toward too
// many.
StatusOr<std::string> DigestWithHeaders(const Path& root, std::span<const std::string> files,
                                        std::span<const std::string> options,
                                        std::vector<Path> include_directories);

}  // namespace winnow
