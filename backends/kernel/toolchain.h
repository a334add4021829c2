// The compilers behind a Compiler. None of them caches.
#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "backends/backend.h"
#include "backends/kernel/compiler.pb.h"
#include "core/status.h"
#include "core/units.h"
#include "device/discovery.h"
#include "os/file.h"
#include "process/exit.h"

namespace winnow {

// Compiles give way to the threads that feed the device.
inline constexpr int kCompilerNiceness = 10;

// One config's program. Paths start at the job's directory, so nothing here depends on where that
// is.
struct Unit {
  std::string file;     // Where `source` came from.
  std::string defines;  // The lines in front of the source.
  std::string source;
  std::string kernel;
  std::vector<std::string> options;
};

// A way to compile a unit on the command line.
struct Invocation {
  std::string before;  // Text around the source.
  std::string after;
  std::vector<std::string> command;  // Writes to `output`.
};

// Thread-safe.
class Toolchain {
 public:
  virtual ~Toolchain() = default;

  virtual StatusOr<pb::Compiled> Compile(const Unit& unit, const std::stop_token& stop) = 0;
  // For a library, this is the nearest equivalent.
  virtual Invocation Invoke(const Unit& unit, const Path& input, const Path& output) const = 0;

  // These are set by the time it has been opened.
  std::string fingerprint;                // Of its files' contents, its target and its own options.
  std::vector<Path> include_directories;  // Searched without being asked.
};

struct ToolchainOptions {
  std::string arch;
  Workspace workspace;
  Duration timeout;
};

// Each compiles a trivial kernel, which shows that it knows the target and what files it is made
// of.
StatusOr<std::unique_ptr<Toolchain>> OpenRtc(Runtime runtime, const ToolchainOptions& options);
StatusOr<std::unique_ptr<Toolchain>> OpenAmdClang(const ToolchainOptions& options);
StatusOr<std::unique_ptr<Toolchain>> OpenHostCompiler(const ToolchainOptions& options);

// The first of `names` in the first of the tool directory's `folders` that has any. If the job
// names a directory, its compiler must come from there, or last week's might be tuned by mistake.
StatusOr<Path> FindInToolDirectory(const Tools& tools, const std::vector<std::string>& folders,
                                   const std::vector<std::string>& names,
                                   std::string_view variable);

// Digest of what the files hold, whatever their names and order.
StatusOr<std::string> FingerprintFiles(const std::vector<Path>& files);

// A compile error that quotes the first error in the compiler's log.
pb::Failure Refusal(std::string_view log);
// The failure of a compiler that did not exit with status 0.
pb::Failure CompilerFailure(const Exit& exit);

}  // namespace winnow
