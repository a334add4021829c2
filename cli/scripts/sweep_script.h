#pragma once

#include <optional>
#include <string>

#include "backends/rocmlir/sweeps/report.h"
#include "backends/rocmlir/sweeps/stages.h"
#include "cli/scripts/sweep_target.h"
#include "cli/submit.h"

namespace winnow {

// What parameter-sweeps and attention-sweeps share: most flags, all of rocmlirTriton's kinds, and
// the way from a suite to the script's output.
class SweepScript : public Submitting {
 public:
  void Declare(Flags& flags) override;
  StatusOr<ExitStatus> Run() final;

 protected:
  virtual bool IsTritonKind() const = 0;
  // A usage error if a flag of the other repository's script was given.
  virtual Status CheckFlags() const = 0;
  virtual StatusOr<ExitStatus> RunRocmlirKind() = 0;

  // `flags` are those that `kind_` does not have.
  Status Refuse(std::initializer_list<const char*> flags) const;
  // Unless this is a dry run, fails if the build is not of the kind's repository.
  StatusOr<rocmlir::SweepTools> OpenBuild() const;
  Draft DraftOf(const rocmlir::Suite& suite, const rocmlir::SweepTools& tools, bool screen) const;
  StatusOr<ExitStatus> Sweep(const rocmlir::Suite& suite, const rocmlir::SweepTools& tools);
  // For the lines that a script prints as it goes.
  Status Announce(const std::string& lines) const;

  std::optional<Flags> flags_;
  std::string kind_;
  std::string codepath_ = "auto";
  int64_t jobs_ = 0;
  int64_t samples_ = 1000;
  int64_t seed_ = 0;
  std::string shard_;
  SweepTarget target_;
  pb::Options options_;
  rocmlir::Reporting reporting_;

 private:
  StatusOr<ExitStatus> Start();
  StatusOr<ExitStatus> RunTritonKind();

  Conclusion conclusion_;

  std::string build_dir_;
  std::string revision_;
  int64_t cases_per_gpu_ = 0;
  bool log_failures_ = false;
};

}  // namespace winnow
