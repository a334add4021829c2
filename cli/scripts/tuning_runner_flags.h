// The command line of rocMLIR's tuningRunner.py, in both of its code lines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/rocmlir/problem_source.h"
#include "backends/rocmlir/rocmlir.pb.h"
#include "cli/command.h"
#include "proto/job.pb.h"

namespace winnow {

class TuningRunnerFlags : public rocmlir::SourceFlags {
 public:
  void Declare(Flags& flags);

  // Refuses flags that contradict each other, or that something else has replaced.
  Status Check() const;
  // A line for each group of flags that was given and that changes nothing.
  std::vector<std::string> Remarks() const;

  // All but the build directory and the commit.
  StatusOr<pb::Rocmlir> Work() const;
  void SetOptions(pb::Options& options) const;
  pb::Rocmlir::Verification verification() const;
  // As a DB notes them.
  std::string generator_flags() const;
  bool writes_debug() const { return debug || debug_quick_tune_data; }

  std::string output = "tuning_results_local.tsv";
  std::string space = "full";
  std::vector<std::string> retry;
  bool debug = false;
  bool debug_quick_tune_data = false;
  bool quiet = false;
  bool verbose = false;
  bool abort_on_error = false;
  bool retune = false;
  bool allow_commit_mismatch = false;
  bool status = false;

 private:
  void DeclareMeasuring(Flags& flags);
  void DeclareReplaced(Flags& flags);

  std::optional<Flags> flags_;
  std::string generator_flags_;
  std::vector<std::string> gpus_;
  std::string verify_mode_;
  std::string lfbo_effort_;
  int64_t timeout_s_ = 0;
  int64_t gpu_run_timeout_s_ = 0;
  int64_t compile_timeout_s_ = 0;
  int64_t verify_timeout_s_ = 0;
  int64_t num_cpus_ = 0;
  int64_t rep_ms_ = 0;
  int64_t warmup_ms_ = -1;
  bool wait_for_compiles_ = false;
  bool flush_last_level_cache_ = false;
  bool verify_winner_ = true;
  bool verify_all_ = false;
  // Where the flags that have been replaced put their values.
  std::string unused_text_;
  bool unused_switch_ = false;
};

}  // namespace winnow
