// What a command prints, writes and exits with when a job has ended.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "os/file.h"
#include "reports/export.h"

namespace winnow {

// The error with which a command ends if its job failed, was cancelled or was interrupted.
Status CheckDone(const pb::JobRecord& record);

class Conclusion {
 public:
  // --out, --junit and --markdown.
  void Declare(Flags& flags);
  bool writes_files() const { return !out_.empty() || !junit_.empty() || !markdown_.empty(); }

  // The same for one of several jobs: with the tag "gemm", report.html is report.gemm.html.
  Conclusion Tagged(std::string_view tag) const;

  // Checks that the files can be written for this job. A shard always gets a result file.
  Status Prepare(const pb::Job& job);

  // So that an earlier run's success is not taken for this one's, if this one is killed.
  void RemoveOldReports() const;

  // Reports are written however the job ended. A tuning DB is written only if the job is done, so
  // that a part never replaces a whole.
  StatusOr<ExitStatus> Draw(const JobView& view, bool json) const;
  // Only the files of that.
  Status WriteFiles(const JobView& view) const;

 private:
  struct File {
    Path path;
    const ExportFormat* format;
  };

  Status Add(const pb::Job& job, const Path& path, const StatusOr<const ExportFormat*>& format);

  std::string out_;
  std::string junit_;
  std::string markdown_;
  std::vector<File> files_;
};

}  // namespace winnow
