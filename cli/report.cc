#include <set>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/exporting.h"
#include "cli/registry.h"
#include "cli/session.h"
#include "reports/escape.h"
#include "reports/html/job_page.h"
#include "reports/wording.h"

namespace winnow {
namespace {

using Files = std::vector<ReportFile>;

class Report : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Words("ID", ids_, "Jobs' ids or names, or \"last\"");
    flags.Words("--csv PATH", csvs_,
                "Instead of jobs: perf-runner's CSV files, or directories of them");
    flags.Words(
        "--old PATH", old_,
        "Earlier CSV files or directories to compare with (default: oldData beside each file)");
    flags.Optional("--out PATH", out_,
                   "A directory (default: this one); or for one job's page, a .html file or \"-\"");
    session_.Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    if (ids_.empty() == csvs_.empty()) {
      return BadInput("name a job, as in `winnow report last`, or CSV files with --csv; not both");
    }
    if (!old_.empty() && csvs_.empty())
      return BadInput("--old goes with --csv; a job has its history");
    const bool one_page = out_ == "-" || out_.ends_with(".html") || out_.ends_with(".htm");
    if (one_page && ids_.size() != 1)
      return BadInput("these are several files; give --out a directory");

    ASSIGN_OR_RETURN(Files files, csvs_.empty() ? OfJobs(one_page) : OfCsvs());
    std::set<std::string> names;
    std::vector<Path> paths;
    for (const auto& [name, text] : files) {
      if (!names.insert(name).second) {
        return BadInput("two of these would be written as {}; report them one at a time", name);
      }
      paths.push_back(one_page ? Path(out_) : Path(out_) / name);
    }
    std::error_code ignored;
    if (!one_page && !out_.empty()) std::filesystem::create_directories(out_, ignored);
    for (const Path& path : paths) RETURN_IF_ERROR(CheckWritable(path));
    for (size_t at = 0; at < files.size(); ++at) {
      RETURN_IF_ERROR(
          WriteOutput(paths[at], [&](const Sink& sink) { return sink(files[at].text); }));
    }
    if (out_ != "-") RETURN_IF_ERROR(List(paths));
    return ExitStatus::kSuccess;
  }

 private:
  StatusOr<Files> OfJobs(bool one_page) {
    Files files;
    for (const std::string& id : ids_) {
      if (id.ends_with(".csv")) return BadInput("for a file, say `winnow report --csv {}`", id);
      ASSIGN_OR_RETURN(const auto view,
                       files.empty() ? session_.View(id) : session_.client().View(id));
      files.push_back({fmt::format("report-{}.html", JobId(view->status().record()))});
      RETURN_IF_ERROR(html::WriteJobPage(*view, [&](std::string_view bytes) {
        files.back().text += bytes;
        return OkStatus();
      }));
      if (!one_page) RETURN_IF_ERROR(AddBackendReports(*view, files));
    }
    return files;
  }

  static Status AddBackendReports(const JobView& view, Files& files) {
    for (const Backend& backend : Backends()) {
      if (backend.report_job == nullptr) continue;
      ASSIGN_OR_RETURN(Files more, backend.report_job(view));
      std::ranges::move(more, std::back_inserter(files));
    }
    return OkStatus();
  }

  StatusOr<Files> OfCsvs() const {
    return BackendWith(&Backend::report_csvs)
        .report_csvs({csvs_.begin(), csvs_.end()}, {old_.begin(), old_.end()});
  }

  Status List(const std::vector<Path>& paths) const {
    if (session_.json()) return ToStdout(FilesJson(paths));
    for (const Path& path : paths) RETURN_IF_ERROR(ToStdout(Printable(path.native()) + "\n"));
    return OkStatus();
  }

  Session session_;
  std::vector<std::string> ids_;
  std::vector<std::string> csvs_;
  std::vector<std::string> old_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> ReportCommand() { return std::make_unique<Report>(); }

}  // namespace winnow
