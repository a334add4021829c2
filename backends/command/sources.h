// The files on a worker that a job's words tell its programs to read.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/status.h"
#include "os/file.h"
#include "process/environment.h"
#include "proto/job.pb.h"

namespace winnow::command {

// An argument, and then its words, as a shell or an option parser might take it apart.
std::vector<std::string> WordsOf(const std::string& argument);

// By its extension.
bool IsSourceName(const std::string& name);

// The files that `arguments` name by an absolute path as a source, after `<` or `@`, or as -lNAME
// in a directory of -L. Any other file may well be a log, which would make every run a different
// job.
std::vector<Path> NamedInputs(std::span<const std::string> arguments);

// Digest of every header that the job's sources, which lie in `files`, and `inputs` include,
// directly or not, from beside them or from a directory of -I and its like, or of CPATH and its
// like.
StatusOr<std::string> DigestIncludes(const pb::Job& job, const Path& files,
                                     std::span<const Path> inputs,
                                     std::span<const std::string> arguments,
                                     const Environment& environment);

}  // namespace winnow::command
