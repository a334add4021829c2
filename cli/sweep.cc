#include "cli/commands.h"
#include "cli/narrowing.h"
#include "cli/registry.h"
#include "cli/submit.h"

namespace winnow {
namespace {

class Sweep : public SubmitCommand {
 public:
  void Declare(Flags& flags) override {
    flags.Required("JOB", file_, "A TOML job file");
    flags.Optional("--shard I/N", shard_,
                   "Run one of N parts, and write a file for `winnow merge`");
    flags.Switch("--fail-fast", fail_fast_, "Stop at the first failure");
    flags.Optional("--failed-in ID", failed_in_, "Run only the cases that failed in that job");
    SubmitCommand::Declare(flags);
  }

 private:
  Status Read(Draft& draft) override {
    draft.job.set_kind(pb::Job::SWEEP);
    draft.job.set_source(file_);
    draft.job.mutable_options()->set_fail_fast(fail_fast_);
    if (!shard_.empty()) RETURN_IF_ERROR(NarrowToShard(shard_, *draft.job.mutable_options()));
    RETURN_IF_ERROR(ReadJob(file_, draft));
    if (failed_in_.empty()) return OkStatus();

    if (session_.exists()) RETURN_IF_ERROR(session_.OpenToSubmit(slots_));
    ASSIGN_OR_RETURN(const auto earlier, session_.View(failed_in_));
    return NarrowToFailures(*earlier, draft.job);
  }

  std::string file_;
  std::string shard_;
  std::string failed_in_;
  bool fail_fast_ = false;
};

}  // namespace

std::unique_ptr<Command> SweepCommand() { return std::make_unique<Sweep>(); }

}  // namespace winnow
