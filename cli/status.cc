#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "reports/summary.h"

namespace winnow {
namespace {

class ShowStatus : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Optional("ID", id_, "A job's id or name, or \"last\"; without one, the latest jobs");
    session_.Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    RETURN_IF_ERROR(id_.empty() ? ListJobs() : ShowJob());
    return ExitStatus::kSuccess;
  }

 private:
  Status ShowJob() {
    ASSIGN_OR_RETURN(const auto view, session_.View(id_));
    return (session_.json() ? WriteSummaryJson : WriteSummaryText)(*view, ToStdout);
  }

  Status ListJobs() {
    std::vector<pb::JobStatus> jobs;
    if (!session_.unused()) {
      RETURN_IF_ERROR(session_.OpenToRead());
      ASSIGN_OR_RETURN(const pb::JobList list, session_.client().List());
      jobs.assign(list.jobs().begin(), list.jobs().end());
    }
    return (session_.json() ? WriteJobListJson : WriteJobListText)(jobs, ToStdout);
  }

  Session session_;
  std::string id_;
};

}  // namespace

std::unique_ptr<Command> StatusCommand() { return std::make_unique<ShowStatus>(); }

}  // namespace winnow
