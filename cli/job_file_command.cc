#include "cli/job_file_command.h"

#include "cli/console.h"
#include "cli/parts.h"
#include "cli/registry.h"

namespace winnow {

void JobFileCommand::DeclareFile(Flags& flags) {
  flags.Required("JOB", file_, "A TOML or T1 job file");
  flags.List("--part LIST", only_parts_, "Of a file with [[parts]], run only these");
}

StatusOr<ExitStatus> JobFileCommand::Run() {
  ASSIGN_OR_RETURN(std::optional<JobParts> file, ReadParts());
  if (!file && !only_parts_.empty()) return BadInput("--part: {} has no [[parts]]", file_);
  if (!file) return SubmitCommand::Run();

  parts_ = *std::move(file);
  title_ = name_.empty() ? parts_.name + std::string(suffix()) : std::exchange(name_, "");
  RETURN_IF_ERROR(ChooseParts(only_parts_, archs_, parts_));
  std::vector<Draft> drafts;
  for (const JobPart& part : parts_.parts) {
    StatusOr<Draft> draft = ComposePart(part);
    RETURN_IF_ERROR(At("part " + part.name, draft.status()));
    drafts.push_back(*std::move(draft));
  }
  return ConductParts(std::move(drafts));
}

Status JobFileCommand::ReadFile(Draft& draft) {
  draft.job.set_source(part_ != nullptr ? part_->file.string() : file_);
  if (part_ == nullptr) return ReadJob(file_, draft);
  draft.job.mutable_options()->mutable_archs()->Assign(part_->archs.begin(), part_->archs.end());
  RETURN_IF_ERROR(ReadJob(*part_, draft));
  draft.job.set_name(title_ + "/" + part_->name);
  return OkStatus();
}

StatusOr<Draft> JobFileCommand::ComposePart(const JobPart& part) {
  part_ = &part;
  Draft draft;
  RETURN_IF_ERROR(Compose(draft));
  RETURN_IF_ERROR(Complete(draft, dry_run_));
  RETURN_IF_ERROR(draft.unrunnable);
  return draft;
}

StatusOr<ExitStatus> JobFileCommand::DescribeParts(const std::vector<Draft>& drafts) const {
  const auto frame = [&](std::string_view text) { return ToStdout(session_.json() ? text : ""); };
  for (const Draft& draft : drafts) {
    RETURN_IF_ERROR(frame(&draft == drafts.data() ? "{\"parts\":[" : ","));
    RETURN_IF_ERROR(DescribeSize(draft));
  }
  RETURN_IF_ERROR(frame("]}\n"));
  return ExitStatus::kSuccess;
}

StatusOr<std::vector<pb::Submission>> JobFileCommand::StageParts(std::vector<Draft> drafts) {
  std::vector<pb::Submission> submissions;
  for (Draft& draft : drafts) {
    ASSIGN_OR_RETURN(const pb::Submission whole, Stage(std::move(draft)));
    SplitByArch(whole, submissions);
  }
  return submissions;
}

}  // namespace winnow
