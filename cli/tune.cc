#include <absl/strings/numbers.h>

#include <algorithm>

#include "backends/job_parts.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/parts.h"
#include "cli/publishing.h"
#include "cli/registry.h"
#include "cli/submit.h"
#include "core/duration.h"
#include "reports/standing.h"

namespace winnow {
namespace {

bool HasWinner(const pb::JobStatus& status) {
  return std::ranges::any_of(status.contests(), WinnerOf);
}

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
    publishing_.Declare(flags);
    SubmitCommand::Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    RETURN_IF_ERROR(publishing_.CheckFlags(detach_));
    ASSIGN_OR_RETURN(std::optional<JobParts> file, ReadParts());
    if (file) return RunFile(*std::move(file));
    if (!only_parts_.empty()) return BadInput("--part: {} has no [[parts]]", file_);
    return SubmitCommand::Run();
  }

 protected:
  virtual void DeclareFile(Flags& flags) {
    flags.Required("JOB", file_, "A TOML or T1 job file");
    flags.List("--part LIST", only_parts_, "Of a file with [[parts]], run only these");
  }
  virtual StatusOr<std::optional<JobParts>> ReadParts() const { return ReadJobParts(file_); }
  virtual Status ReadFile(Draft& draft) {
    if (part_ == nullptr) return ReadJob(file_, draft);
    draft.job.mutable_options()->mutable_archs()->Assign(part_->archs.begin(), part_->archs.end());
    return ReadJob(*part_, draft);
  }

  std::string file_;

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
    draft.job.set_source(file_);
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

  StatusOr<ExitStatus> RunFile(JobParts file) {
    if (conclusion_.writes_files()) {
      return BadInput(
          "each part is a job of its own; use --publish and `winnow fetch`, or `winnow export ID`");
    }
    if (!name_.empty()) file.name = std::exchange(name_, "");
    RETURN_IF_ERROR(ChooseParts(only_parts_, archs_, file));
    std::vector<Draft> drafts(file.parts.size());
    for (size_t at = 0; at < drafts.size(); ++at) {
      part_ = &file.parts[at];
      RETURN_IF_ERROR(At("part " + part_->name, Compose(drafts[at])));
      RETURN_IF_ERROR(At("part " + part_->name, Adapt(file, *part_, drafts[at].job)));
      RETURN_IF_ERROR(At("part " + part_->name, drafts[at].unrunnable));
    }
    if (publishing_.publishes()) RETURN_IF_ERROR(CheckApart(file, drafts));
    if (dry_run_) return DescribeParts(drafts);
    std::vector<pb::Submission> submissions;
    for (size_t at = 0; at < drafts.size(); ++at) {
      RETURN_IF_ERROR(session_.OpenToSubmit(slots_));
      RETURN_IF_ERROR(publishing_.Check(session_.client(), drafts[at].job.options().db()));
      ASSIGN_OR_RETURN(const pb::Submission whole, Stage(std::move(drafts[at])));
      SplitByArch(whole, submissions);
    }
    return RunParts(session_, file.name, submissions, publishing_);
  }

  StatusOr<ExitStatus> DescribeParts(const std::vector<Draft>& drafts) const {
    const auto frame = [&](std::string_view text) { return ToStdout(session_.json() ? text : ""); };
    for (const Draft& draft : drafts) {
      RETURN_IF_ERROR(frame(&draft == drafts.data() ? "{\"parts\":[" : ","));
      RETURN_IF_ERROR(DescribeSize(draft));
    }
    RETURN_IF_ERROR(frame("]}\n"));
    return ExitStatus::kSuccess;
  }

  Publishing publishing_;
  std::vector<std::string> only_parts_;
  const JobPart* part_ = nullptr;  // That is being read.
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
