#include <absl/strings/numbers.h>
#include "backends/replay/replay.h"
#include "cli/commands.h"
#include "cli/registry.h"
#include "cli/submit.h"
#include "core/duration.h"

namespace winnow {
namespace {

class Tune : public SubmitCommand {
 public:
  void Declare(Flags& flags) override {
    DeclareFile(flags);
    flags.Switch("--no-early-stop", no_early_stop_, "Give every config the full number of samples");
    flags.Switch("--fresh", fresh_, "Time everything anew, reusing no earlier result");
    flags.Optional(
        "--budget LIMIT", budget_,
        "Try the most promising for a time (10m), or that many a problem; finals are extra");
    flags.Optional("--seed N", seed_, 0, INT64_MAX, "Of the order in which configs are tried");
    SubmitCommand::Declare(flags);
  }

 protected:
  virtual void DeclareFile(Flags& flags) { flags.Required("JOB", file_, "A TOML or T1 job file"); }
  virtual Status ReadFile(Draft& draft) { return ReadJob(file_, draft); }

  std::string file_;

 private:
  Status Read(Draft& draft) final {
    pb::Options& options = *draft.job.mutable_options();
    options.set_no_early_stop(no_early_stop_);
    options.set_fresh(fresh_);
    options.set_seed(seed_);
    if (uint64_t configs = 0; absl::SimpleAtoi(budget_, &configs) && configs > 0) {
      options.set_budget_configs(configs);
    } else if (!budget_.empty()) {
      const StatusOr<Duration> time = ParseDuration(budget_);
      if (!time.ok()) {
        return BadInput("--budget {}: give a time, such as 10m, or a number of configs above 0",
                        budget_);
      }
      options.set_budget_ns(time->count());
    }
    draft.job.set_source(file_);
    return ReadFile(draft);
  }

  bool no_early_stop_ = false;
  bool fresh_ = false;
  std::string budget_;
  int64_t seed_ = 0;
};

class Replay : public Tune {
  void DeclareFile(Flags& flags) override {
    flags.Required("FILE", file_, "T4 results or a Kernel Tuner cache, gzipped or not");
  }
  Status ReadFile(Draft& draft) override { return ReadRecording(file_, draft); }
};

}  // namespace

std::unique_ptr<Command> TuneCommand() { return std::make_unique<Tune>(); }
std::unique_ptr<Command> ReplayCommand() { return std::make_unique<Replay>(); }

}  // namespace winnow
