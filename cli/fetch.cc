
#include <algorithm>
#include <iterator>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/dbs.h"
#include "cli/exporting.h"
#include "cli/registry.h"
#include "db/needs.h"
#include "db/rows.h"
#include "os/clock.h"
#include "reports/db_export.h"
#include "reports/wording.h"

namespace winnow {
namespace {

class Fetch : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("DB", ref_, "NAME for its latest version, or NAME@3");
    flags.Optional("--format NAME", format_,
                   "One of `winnow export`'s that holds winners; by default, as --out ends");
    flags.Optional("--out FILE", out_, "Instead of stdout");
    flags.Optional("--subject NAME", needs_.subject, "Only this kernel's rows");
    flags.Words("--problem NAME", problems_, "Only these problems, which must be there");
    flags.Optional("--for JOB", job_, "The same, for the subject and the problems of a job file");
    flags.List("--device LIST", needs_.devices,
               "Only these chips or products, each of which must have every problem asked for");
    flags.Optional("--max-age TIME", max_age_, "Fail if a row was tuned longer ago, such as 14d");
    flags.Switch("--allow-partial", needs_.allow_partial,
                 "Go on without the problems that have no config");
    session_.Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    ASSIGN_OR_RETURN(const ExportFormat* const format, ChosenFormat(format_, out_));
    RETURN_IF_ERROR(ReadNeeds());
    ASSIGN_OR_RETURN(const pb::Db whole, FetchDb(session_, ref_));
    ASSIGN_OR_RETURN(const pb::Db db, Select(whole));
    ASSIGN_OR_RETURN(const auto paths, Write(db, *format));
    RETURN_IF_ERROR(ListFiles(paths, out_, session_.json()));
    Say(fmt::format("fetched {} of {}, published on {}", Counted(db.rows_size(), "row"),
                    Name(db.version()), DateText(db.version().published_unix_ms())));
    return ExitStatus::kSuccess;
  }

 private:
  Status ReadNeeds() {
    if (max_age_ > Duration::zero()) needs_.max_age = max_age_;
    needs_.problems = ProblemsNamed(problems_);
    if (job_.empty()) return OkStatus();
    Draft draft;
    RETURN_IF_ERROR(ReadJob(job_, draft));
    needs_.subject = DbSubjectOf(draft.job);
    std::ranges::copy(draft.job.problems(), std::back_inserter(needs_.problems));
    return OkStatus();
  }

  StatusOr<pb::Db> Select(const pb::Db& whole) const {
    const int64_t now = NowUnixMs();
    DbNeeds needs = needs_;
    needs.allow_partial = false;
    StatusOr<pb::Db> complete = SelectRows(whole, needs, now);
    if (complete.ok()) return complete;
    needs.allow_partial = true;
    StatusOr<pb::Db> partial = SelectRows(whole, needs, now);
    if (!needs_.allow_partial) {
      return BadInput("{}\nTune and publish those{}", Message(complete.status()),
                      partial.ok() ? ", or fetch the rest with --allow-partial" : "");
    }
    if (partial.ok()) Say(Message(complete.status()));
    return partial;
  }

  StatusOr<std::vector<Path>> Write(const pb::Db& db, const ExportFormat& format) const {
    if (format.name == "json") {
      RETURN_IF_ERROR(WriteOutput(out_, [&](const Sink& sink) { return WriteDbJson(db, sink); }));
      return std::vector<Path>{out_};
    }
    ASSIGN_OR_RETURN(const auto view, ViewToExport(db, format));
    return WriteExport(*view, format, {}, out_);
  }

  Session session_;
  std::string ref_;
  std::string format_;
  std::string out_;
  std::string job_;
  std::vector<std::string> problems_;
  Duration max_age_{0};
  DbNeeds needs_;
};

}  // namespace

std::unique_ptr<Command> FetchCommand() { return std::make_unique<Fetch>(); }

}  // namespace winnow
