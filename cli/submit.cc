#include "cli/submit.h"

#include <algorithm>

#include "cli/attend.h"
#include "cli/console.h"
#include "cli/narrowing.h"
#include "cli/tool_upload.h"
#include "cli/worker_settings.h"
#include "os/random.h"
#include "reports/escape.h"
#include "reports/space_listing.h"
#include "reports/summary.h"
#include "reports/wording.h"

namespace winnow {

void SubmitCommand::Declare(Flags& flags) {
  conclusion_.Declare(flags);
  flags.Optional("--problem NAME", problem_, "Run only this problem");
  flags.Optional("--config TEXT", config_, "Run only this config, such as 'TILE=16 UNROLL=4'");
  Submitting::Declare(flags);
}

void Submitting::Declare(Flags& flags) {
  Flags job = flags.Under("The job");
  job.Optional("--name NAME", name_, "What to call it, instead of its file's name for it");
  job.Optional("--priority N", priority_, -kMaxPriority, kMaxPriority,
               "Higher goes first (default: 0)");
  job.List("--arch LIST", archs_, "Run once on each such device class, such as gfx942,gfx12");
  job.Optional("--patience TIME", patience_,
               "Fail after waiting this long for a worker that it lacks (default: 1h)");
  job.List("--pool LIST", pools_, "The workers to run on (default: those of the token)");
  job.Optional("--measurements LEVEL", measurements_, "summary (default), or full: every sample");
  job.Switch("--detach", detach_, "Print its id and leave it running");
  job.Switch("--dry-run", dry_run_, "Check it and print its size, without running it");
  DeclareSlots(job, slots_);
  session_.Declare(flags);
}

Status SubmitCommand::Compose(Draft& draft) {
  RETURN_IF_ERROR(SetOptions(*draft.job.mutable_options()));
  RETURN_IF_ERROR(Read(draft));
  return NarrowTo(problem_, config_, draft.job);
}

Status SubmitCommand::CheckDetached() const {
  if (!detach_ || !conclusion_.writes_files()) return OkStatus();
  return BadInput(
      "a detached job writes no file; give --out, --junit or --markdown to `winnow wait`");
}

StatusOr<ExitStatus> SubmitCommand::Run() {
  Draft draft;
  RETURN_IF_ERROR(Compose(draft));
  ApplyName(draft.job);
  RETURN_IF_ERROR(CheckDetached());
  RETURN_IF_ERROR(conclusion_.Prepare(draft.job));
  RETURN_IF_ERROR(Complete(draft, dry_run_));
  if (dry_run_) RETURN_IF_ERROR(DescribeSize(draft));
  RETURN_IF_ERROR(draft.unrunnable);
  if (dry_run_) return ExitStatus::kSuccess;

  conclusion_.RemoveOldReports();
  return Conduct(std::move(draft));
}

StatusOr<ExitStatus> SubmitCommand::Conduct(Draft draft) {
  ASSIGN_OR_RETURN(const auto view, Submit(std::move(draft)));
  return view ? conclusion_.Draw(*view, session_.json()) : ExitStatus::kSuccess;
}

StatusOr<pb::Submission> Submitting::Stage(Draft draft) {
  RETURN_IF_ERROR(session_.OpenToSubmit(slots_));
  RETURN_IF_ERROR(session_.CheckEnvironment(draft.variables));
  RETURN_IF_ERROR(session_.client().Upload(draft));
  RETURN_IF_ERROR(UploadTools(session_.client(), draft));
  pb::Submission submission;
  *submission.mutable_job() = std::move(draft.job);
  submission.set_submitter(Submitter());
  submission.set_nonce(RandomId() | 1);
  submission.set_priority(priority_);
  submission.set_detached(detach_);
  return submission;
}

StatusOr<std::unique_ptr<JobView>> Submitting::Submit(Draft draft, const Observer& observer) {
  ASSIGN_OR_RETURN(const pb::Submission submission, Stage(std::move(draft)));
  ASSIGN_OR_RETURN(const pb::JobRecord record, SubmitAndAttend(session_, submission, observer));
  const std::string id = std::to_string(record.id());
  if (!detach_) return session_.View(id);
  RETURN_IF_ERROR(session_.json() ? WriteSubmittedJson(record, ToStdout) : ToStdout(id + "\n"));
  return nullptr;
}

StatusOr<std::unique_ptr<JobView>> Submitting::Consult(Draft draft, const Observer& observer) {
  ASSIGN_OR_RETURN(pb::Submission submission, Stage(std::move(draft)));
  submission.set_detached(false);
  ASSIGN_OR_RETURN(const pb::JobRecord record, SubmitAndAttend(session_, submission, observer));
  RETURN_IF_ERROR(CheckDone(record));
  return session_.View(JobId(record));
}

void Submitting::ApplyName(pb::Job& job) const {
  if (!name_.empty()) job.set_name(name_);
}

Status Submitting::SetOptions(pb::Options& options) const {
  if (measurements_ != "summary" && measurements_ != "full") {
    return BadInput("--measurements {}: choose summary or full", measurements_);
  }
  options.set_full_measurements(measurements_ == "full");
  options.set_patience_ns(patience_.count());
  for (const std::string& pool : pools_) {
    if (!IsPrintable(pool)) return BadInput("--pool {}: name a pool of workers", pool);
    options.add_pools(pool);
  }
  for (const std::string& arch : archs_) {
    if (!IsPrintable(arch)) return BadInput("--arch {}: name a chip, such as gfx942", arch);
    options.add_archs(arch);
  }
  return OkStatus();
}

Status Submitting::DescribeSize(const Draft& draft) const {
  const pb::Job& job = draft.job;
  std::string count = "null";
  if (!job.space().listed()) {
    ASSIGN_OR_RETURN(const uint64_t known, CountSpace(job));
    count = std::to_string(known);
  }
  if (session_.json()) {
    std::string name;
    AppendJsonString(job.name(), name);
    return ToStdout(fmt::format("{{\"name\":{},\"problems\":{},\"configs\":{}}}\n", name,
                                job.problems_size(), count));
  }
  if (job.space().listed()) {
    return ToStdout(fmt::format("{}: up to {}, whose configs workers will list\n",
                                Printable(job.name()), Counted(job.problems_size(), "problem")));
  }
  return ToStdout(fmt::format("{}: {} {} in {} problem{}\n", Printable(job.name()), count,
                              job.kind() == pb::Job::SWEEP ? "cases" : "configs",
                              job.problems_size(), job.problems_size() == 1 ? "" : "s"));
}

}  // namespace winnow
