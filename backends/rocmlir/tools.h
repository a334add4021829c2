// A rocMLIR build on this machine: finding it, and asking it what it can do.
#pragma once

#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "backends/rocmlir/dialect.h"
#include "core/status.h"
#include "device/discovery.h"
#include "os/file.h"
#include "process/launcher.h"
#include "toolchain/tools.h"

namespace winnow::rocmlir {

// The tools of one build. Thread-safe, and cheap to copy.
class Installation {
 public:
  // The build is `build_dir` if that is given ({toolchain} may stand in it), else the directory of
  // `tools` if there is one, else what FindBuildDirectory finds. The dialect is probed, which needs
  // no GPU, unless one is given as ParseDialect reads it.
  static StatusOr<Installation> Open(const Path& build_dir, const Tools& tools = {},
                                     std::string_view dialect = "");

  // A build that only the workers have, to name its tools.
  static Installation Elsewhere(Path directory, const Dialect& dialect);

  const Path& directory() const { return directory_; }
  const Dialect& dialect() const { return dialect_; }
  // Whether `rocmlir-tuning-driver --help` lists the option, named without its dashes. False for
  // all if the build has no driver.
  bool DriverHas(std::string_view option) const { return driver_options_.contains(option); }
  // Of the contents of the programs and the libraries, which it reads each time.
  StatusOr<std::string> Fingerprint() const;

  // bin/`tool` with these arguments.
  Argv Tool(std::string_view tool, std::vector<std::string> arguments = {}) const;
  // What runs the module that `rocmlir-driver -c` prints, from its stdin.
  Argv Runner() const;
  // The commands under the job's wrapper and variables, in the build directory. Without a `gpu`,
  // they see them all.
  Launch LaunchOf(std::vector<Argv> pipe, const DeviceInfo* gpu = nullptr) const;
  Launcher& launcher() const { return *launcher_; }
  bool wrapped() const { return !tools_.wrapper.empty(); }
  // Fails if the launch ends in a way that no config can be blamed for.
  StatusOr<Exit> Run(const Launch& launch, const std::stop_token& stop) const;
  // All of the launch's stdout. If a command fails, that is kAborted, and says how.
  StatusOr<std::string> Output(Launch launch, const std::stop_token& stop = {}) const;

 private:
  Installation() = default;
  Status Probe(std::string_view dialect);

  Path directory_;
  Tools tools_;
  Dialect dialect_;
  std::set<std::string, std::less<>> driver_options_;
  std::shared_ptr<Launcher> launcher_ = std::make_shared<Launcher>();
};

// The last field of what `rocmlir-gen --emit-tuning-key` printed.
std::string ProblemInKey(std::string_view printed);

}  // namespace winnow::rocmlir
