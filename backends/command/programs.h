#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "backends/command/file_stamp.h"
#include "backends/command/plan.h"
#include "core/status.h"
#include "process/launcher.h"

namespace winnow::command {

// What a job takes from the worker's own disk. That is each command's program; any other word of
// the job that names a program, as inside `sh -c`; the inputs and headers of sources.h; what
// `depends_on` lists; the interpreters of those; and their libraries, the system's aside.
class Programs {
 public:
  // A program that is missing is bad input. One of the toolchain that lacks a library, and a
  // wrapper that does not work, are this machine's fault.
  static StatusOr<Programs> Find(const pb::Job& job, const Plan& plan, const Path& files,
                                 std::span<const Placement> placements, Launcher& launcher);

  // Of their contents, wherever they are.
  const std::string& digest() const { return digest_; }

  // Fails unless `program`, as a command names it, is still what Find saw. Those of a case's own
  // directory pass.
  Status Check(const std::string& program) const;
  // The same for what `depends_on` lists, a few files at a call. Thread-safe.
  Status CheckDependencies() const;
  bool Has(const std::string& program) const { return found_.contains(program); }

 private:
  struct Found {
    Path path;
    FileStamp stamp;
    bool in_toolchain = false;
  };

  void Add(const std::string& name, const Path& path);
  void AddIfProgram(const std::string& word);
  void AddWords(const std::string& text);
  // If it is a script. Returns whether it is a dynamic binary instead.
  bool AddInterpreter(const Path& program);
  Status AddDependency(const std::string& name);
  Status AddLibraries(const Plan& plan, Launcher& launcher);
  Status TryWrapper(const std::set<std::string>& programs, const Plan& plan, const Path& files,
                    Launcher& launcher) const;
  Status Missing(const std::string& program) const;

  Tools tools_;
  std::string search_path_;
  std::map<std::string, Found> found_;  // By the name that the job uses.
  std::set<Path> binaries_;             // Those of them whose libraries are yet to be added.
  std::vector<std::string> dependencies_;
  std::unique_ptr<std::atomic<size_t>> checked_ = std::make_unique<std::atomic<size_t>>();
  std::string digest_;
};

// Whether a command that starts with this runs something outside its case's directory.
inline bool IsOutside(const std::string& program) {
  return program.starts_with('/') || program.find('/') == program.npos;
}

}  // namespace winnow::command
