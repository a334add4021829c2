#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/registry.h"
#include "cli/submit.h"

namespace winnow {

// A command whose job file may have [[parts]], each of which is a job of its own on each chip.
class JobFileCommand : public SubmitCommand {
 public:
  StatusOr<ExitStatus> Run() override;

 protected:
  // JOB and --part.
  virtual void DeclareFile(Flags& flags);
  virtual StatusOr<std::optional<JobParts>> ReadParts() const { return ReadPartsOf(file_); }
  // Reads the file, or the part whose turn it is.
  virtual Status ReadFile(Draft& draft);
  // Follows the file's name in the names of its parts' jobs.
  virtual std::string_view suffix() const { return ""; }
  // Runs the jobs of a file's parts, of which all have been read. It must heed --dry-run.
  virtual StatusOr<ExitStatus> ConductParts(std::vector<Draft> drafts) = 0;

  StatusOr<ExitStatus> DescribeParts(const std::vector<Draft>& drafts) const;
  StatusOr<std::vector<pb::Submission>> StageParts(std::vector<Draft> drafts);

  std::string file_;
  JobParts parts_;                 // Those that were chosen; none if the file is one job.
  std::string title_;              // What their jobs are named after.
  const JobPart* part_ = nullptr;  // That is being read.

 private:
  StatusOr<Draft> ComposePart(const JobPart& part);

  std::vector<std::string> only_parts_;
};

}  // namespace winnow
