// One device class's files: OUTPUT, OUTPUT.debug and OUTPUT.state.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "backends/rocmlir/debug_file.h"
#include "backends/rocmlir/expansion.h"
#include "backends/rocmlir/run_state.h"
#include "cli/scripts/tuning_runner_flags.h"
#include "cli/scripts/tuning_runner_log.h"

namespace winnow {

class TuningRunnerOutput {
 public:
  // A problem whose contest is over.
  struct Ended {
    const pb::Contest* contest;
    std::string failure;  // One of FailedStates, or empty if it has a winner.
  };

  // The flags outlive it.
  TuningRunnerOutput(const TuningRunnerFlags& flags, Path path, rocmlir::Target target,
                     rocmlir::Dialect dialect);

  // Reads what the files already have. `commit` is that of the tools, if it is known.
  Status Resume(const std::string& commit);
  // Whether the problem is neither in the DB nor noted as one to pass over.
  bool IsPending(const std::string& name) const;
  // Those of them that are, and says what became of the others.
  std::vector<rocmlir::ListedProblem> Pending(std::vector<rocmlir::ListedProblem> problems) const;
  // Fails if the files cannot take the problems' rows, so that it is known before hours of work.
  Status MakeRoomFor(const std::vector<rocmlir::ListedProblem>& problems);

  // Each file is replaced by a longer one, the DB after the .debug file. So a problem that is in
  // the DB is wholly in both. A row that the DB already has is not added again.
  Status Add(const rocmlir::Results& results, const std::vector<Ended>& ended);

  const Path& path() const { return path_; }
  const rocmlir::Target& target() const { return target_; }

 private:
  Path debug_path() const { return path_.string() + ".debug"; }
  // Those that the .debug file has or now needs. Fails if its other columns are not the problem's.
  StatusOr<rocmlir::DebugExtras> ExtrasFor(const rocmlir::Problem& problem) const;
  Status AddDebugRows(const rocmlir::Results& results,
                      const std::vector<const pb::Contest*>& contests) const;

  const TuningRunnerFlags& flags_;
  TuningRunnerLog log_;
  Path path_;
  rocmlir::Target target_;
  rocmlir::Dialect dialect_;
  std::string generator_flags_;
  rocmlir::RunState state_;
  std::set<std::string> tuned_;
  std::map<std::string, std::string> failed_;
  // By name, the rows that a reader would take for this class's although they are another's.
  std::map<std::string, rocmlir::DbRow> foreign_;
  std::vector<std::string> names_;  // Of the problems in the DB.
  bool groups_ = false;             // Some of those and the pending ones differ only in that.
  bool header_written_ = false;
};

// By the name of the device class.
using TuningRunnerOutputs = std::map<std::string, TuningRunnerOutput>;

}  // namespace winnow
