#include "reports/results.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"

namespace winnow {
namespace {

class Results : public JobCommand {
 public:
  void Declare(Flags& flags) override {
    JobCommand::Declare(flags);
    flags.Switch("--samples", options_.samples, "Add every sample; needs --measurements full");
    flags.Switch("--failed", options_.only_failing, "Only the candidates that failed");
  }

  StatusOr<ExitStatus> Run() override {
    ASSIGN_OR_RETURN(const auto view, session_.View(id_));
    RETURN_IF_ERROR(WriteResults(*view, options_, ToStdout));
    return ExitStatus::kSuccess;
  }

 private:
  ResultsOptions options_;
};

}  // namespace

std::unique_ptr<Command> ResultsCommand() { return std::make_unique<Results>(); }

}  // namespace winnow
