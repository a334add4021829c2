#include "cli/conclusion.h"

#include <algorithm>

#include "cli/console.h"
#include "cli/exporting.h"
#include "proto/outcome.h"
#include "reports/summary.h"
#include "reports/verdict.h"

namespace winnow {
namespace {

// It tells of one run, where another export is a product that outlives it.
bool IsReport(const ExportFormat& format) { return format.scope == ExportFormat::Scope::kWholeJob; }

std::string ForAFileName(std::string_view text) {
  std::string name(text.substr(0, 100));
  std::ranges::replace_if(name, [](unsigned char c) { return !std::isalnum(c) && c != '_'; }, '-');
  return name;
}

std::string ShardFileName(const pb::Job& job) {
  return fmt::format("{}.{}-of-{}.shard", ForAFileName(job.name()), job.options().shard(),
                     job.options().shards());
}

}  // namespace

Status CheckDone(const pb::JobRecord& record) {
  if (record.state() == pb::JobRecord::DONE) return OkStatus();
  if (record.state() == pb::JobRecord::FAILED) {
    return record.bad_input() ? BadInput("{}", record.error()) : Broken("{}", record.error());
  }
  const bool resumable = record.state() == pb::JobRecord::INTERRUPTED;
  return absl::CancelledError(fmt::format("job {} was {}{}", record.id(), Name(record.state()),
                                          resumable ? "; the same command resumes it" : ""));
}

void Conclusion::Declare(Flags& flags) {
  Flags files = flags.Under("Files to write");
  files.Optional("--out FILE", out_, "Export the job when it is done; the ending picks the format");
  files.Optional("--junit FILE", junit_, "JUnit XML");
  files.Optional("--markdown FILE", markdown_, "A Markdown summary");
}

Conclusion Conclusion::Tagged(std::string_view tag) const {
  Conclusion tagged = *this;
  for (std::string* file : {&tagged.out_, &tagged.junit_, &tagged.markdown_}) {
    if (file->empty() || IsStream(*file)) continue;
    file->insert(file->size() - Path(*file).extension().string().size(), "." + ForAFileName(tag));
  }
  return tagged;
}

Status Conclusion::Prepare(const pb::Job& job) {
  if (job.options().shards() != 0) {
    RETURN_IF_ERROR(Add(job, out_.empty() ? ShardFileName(job) : out_, ExportFormatNamed("shard")));
  } else if (!out_.empty()) {
    RETURN_IF_ERROR(Add(job, out_, ExportFormatFor(out_)));
  }
  if (!junit_.empty()) RETURN_IF_ERROR(Add(job, junit_, ExportFormatNamed("junit")));
  if (!markdown_.empty()) RETURN_IF_ERROR(Add(job, markdown_, ExportFormatNamed("markdown")));
  return OkStatus();
}

void Conclusion::RemoveOldReports() const {
  std::vector<Path> reports = {junit_, markdown_};
  for (const File& file : files_) {
    if (IsReport(*file.format)) reports.push_back(file.path);
  }
  std::error_code ignored;
  for (const Path& path : reports) {
    if (is_regular_file(symlink_status(path, ignored))) remove(path, ignored);
  }
}

StatusOr<ExitStatus> Conclusion::Draw(const JobView& view, bool json) const {
  const pb::JobRecord& record = view.status().record();
  const bool failed = record.state() == pb::JobRecord::FAILED;
  if (json) {
    RETURN_IF_ERROR(WriteSummaryJson(view, ToStdout));
  } else if (!failed || Total(view.status().tally()) > 0) {
    RETURN_IF_ERROR(WriteSummaryText(view, ToStdout));
  }
  const Status printed = std::fflush(stdout) == 0 ? OkStatus() : ErrnoError("write the output");
  RETURN_IF_ERROR(WriteFiles(view));
  RETURN_IF_ERROR(printed);
  RETURN_IF_ERROR(CheckDone(record));
  return Findings(view.job(), view.status()).empty() ? ExitStatus::kSuccess : ExitStatus::kFound;
}

Status Conclusion::WriteFiles(const JobView& view) const {
  const pb::JobRecord& record = view.status().record();
  for (const File& file : files_) {
    if (record.state() != pb::JobRecord::DONE && !IsReport(*file.format)) continue;
    ASSIGN_OR_RETURN(const auto paths, UpdateExport(view, *file.format, {}, file.path));
    for (const Path& path : paths) Say("wrote " + path.string());
  }
  return OkStatus();
}

Status Conclusion::Add(const pb::Job& job, const Path& path,
                       const StatusOr<const ExportFormat*>& format) {
  RETURN_IF_ERROR(format.status());
  RETURN_IF_ERROR(CheckExportable(job, **format));
  RETURN_IF_ERROR(CheckWritable(path));
  files_.push_back({path, *format});
  return OkStatus();
}

}  // namespace winnow
