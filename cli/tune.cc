#include <absl/strings/numbers.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/job_file_command.h"
#include "cli/parts.h"
#include "cli/publishing.h"
#include "cli/registry.h"
#include "core/duration.h"
#include "db/rows.h"
#include "reports/standing.h"

namespace winnow {
namespace {

bool HasWinner(const pb::JobStatus& status) {
  return std::ranges::any_of(status.contests(),
                             [](const pb::Contest& one) { return WinnerOf(one); });
}

class Tune : public JobFileCommand {
 public:
  void Declare(Flags& flags) override {
    DeclareFile(flags);
    flags.Switch("--no-early-stop", no_early_stop_, "Give every config the full number of samples");
    flags.Switch("--fresh", fresh_, "Time everything anew, reusing no earlier result");
    flags.Optional(
        "--budget LIMIT", budget_,
        "Try the most promising for a time (10m), or that many a problem; finals are extra");
    flags.Optional("--seed N", seed_, 0, INT64_MAX, "Of the order in which configs are tried");
    publishing_.Declare(flags);
    SubmitCommand::Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    RETURN_IF_ERROR(publishing_.CheckFlags(detach_));
    return JobFileCommand::Run();
  }

 private:
  Status Read(Draft& draft) final {
    pb::Options& options = *draft.job.mutable_options();
    options.set_no_early_stop(no_early_stop_);
    options.set_fresh(fresh_);
    options.set_seed(seed_);
    options.set_db(publishing_.db());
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
    if (part_ != nullptr && !options.db().empty()) {
      options.mutable_db()->append(part_->db_suffix);
      RETURN_IF_ERROR(At(part_->table.Place("db_suffix"), CheckDbName(options.db())));
    }
    return ReadFile(draft);
  }

  StatusOr<ExitStatus> Conduct(Draft draft) override {
    if (!publishing_.db().empty()) {
      RETURN_IF_ERROR(session_.OpenToSubmit(slots_));
      RETURN_IF_ERROR(publishing_.Check(session_.client(), publishing_.db()));
    }
    if (!publishing_.publishes()) return SubmitCommand::Conduct(std::move(draft));
    ASSIGN_OR_RETURN(const auto view, Submit(std::move(draft)));
    StatusOr<ExitStatus> ending = conclusion_.Draw(*view, session_.json());
    if (absl::IsCancelled(ending.status())) return ending;
    Status published =
        publishing_.Publish(session_.client(), publishing_.db(), {view->status().record().id()})
            .status();
    if (published.ok()) return ending;
    if (ending.ok() && HasWinner(view->status())) return published;
    Say(Message(published));
    return ending;
  }

  StatusOr<ExitStatus> ConductParts(std::vector<Draft> drafts) override {
    if (conclusion_.writes_files()) {
      return BadInput(
          "each part is a job of its own; use --publish and `winnow fetch`, or `winnow export ID`");
    }
    if (publishing_.publishes()) RETURN_IF_ERROR(CheckApart(parts_, drafts));
    if (dry_run_) return DescribeParts(drafts);
    RETURN_IF_ERROR(session_.OpenToSubmit(slots_));
    for (const Draft& draft : drafts) {
      RETURN_IF_ERROR(publishing_.Check(session_.client(), draft.job.options().db()));
    }
    ASSIGN_OR_RETURN(const auto submissions, StageParts(std::move(drafts)));
    return RunParts(session_, title_, submissions, publishing_);
  }

  Publishing publishing_;
  bool no_early_stop_ = false;
  bool fresh_ = false;
  std::string budget_;
  int64_t seed_ = 0;
};

class Replay : public Tune {
  void DeclareFile(Flags& flags) override {
    flags.Required("FILE", file_, "T4 results or a Kernel Tuner cache, gzipped or not");
  }
  StatusOr<std::optional<JobParts>> ReadParts() const override { return std::nullopt; }
  Status ReadFile(Draft& draft) override {
    ASSIGN_OR_RETURN(const Backend* backend, BackendNamed("replay"));
    return backend->read_file(file_, draft);
  }
};

}  // namespace

std::unique_ptr<Command> TuneCommand() { return std::make_unique<Tune>(); }
std::unique_ptr<Command> ReplayCommand() { return std::make_unique<Replay>(); }

}  // namespace winnow
