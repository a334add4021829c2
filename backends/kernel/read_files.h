// The files that a kernel job carries.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "backends/draft.h"
#include "backends/kernel/kernel.pb.h"
#include "core/status.h"
#include "os/file.h"

namespace winnow {

// One program's files as they lie on this machine. Paths are absolute.
struct SourceTree {
  Path source;
  std::set<Path> headers;
  std::vector<Path> include_directories;
  std::string text;  // Of all the files, one after another.
};

// Moves the -I options of `program` into `tree`, so that what they find travels with the job.
// They are relative to `directory`.
Status TakeIncludeOptions(const Path& directory, pb::Kernel::Program& program, SourceTree& tree);

// Adds what the source and the headers include, directly or not, and sets the text. Conditions are
// not evaluated, so a header that only some config needs is found too. One that is nowhere to be
// found is left to the compiler, as the toolchain's own.
Status FindHeaders(SourceTree& tree);

// Adds the files to the draft and names them in the program. The names start at the deepest
// directory that holds them all, so moving a project does not change its identity.
void AddSources(const SourceTree& tree, pb::Kernel::Program& program, Draft& draft);

// Adds a file of raw elements for the job's next problem. It must be `bytes` long.
Status AddData(const Path& path, uint64_t bytes, pb::Kernel::Fill& fill, Draft& draft);

}  // namespace winnow
