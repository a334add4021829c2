#include "cli/commands.h"
#include "cli/console.h"
#include "cli/narrowing.h"
#include "cli/registry.h"
#include "reports/space_listing.h"

namespace winnow {
namespace {

class ListSpace : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("JOB", file_, "A TOML or T1 job file");
    flags.Switch("--count", count_, "Print only their number");
    flags.Optional("--problem NAME", problem_, "Only this problem's");
    flags.Optional("--shard I/N", shard_, "Only this shard's");
    flags.Switch("--json", json_, "Changes nothing: both forms are JSON");
  }

  StatusOr<ExitStatus> Run() override {
    Draft draft;
    draft.job.set_kind(pb::Job::SWEEP);
    // Some job files suit only one kind of job.
    if (!ReadJob(file_, draft).ok()) RETURN_IF_ERROR(ReadJob(file_, draft = {}));
    RETURN_IF_ERROR(NarrowTo(problem_, "", draft.job));
    if (!shard_.empty()) RETURN_IF_ERROR(NarrowToShard(shard_, *draft.job.mutable_options()));
    if (count_) {
      ASSIGN_OR_RETURN(const uint64_t count, CountSpace(draft.job));
      RETURN_IF_ERROR(ToStdout(fmt::format("{}\n", count)));
    } else {
      RETURN_IF_ERROR(WriteSpace(draft.job, ToStdout));
    }
    return ExitStatus::kSuccess;
  }

 private:
  std::string file_;
  std::string problem_;
  std::string shard_;
  bool count_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> SpaceCommand() { return std::make_unique<ListSpace>(); }

}  // namespace winnow
