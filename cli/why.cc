#include "reports/why.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"

namespace winnow {
namespace {

class Why : public JobCommand {
 public:
  void Declare(Flags& flags) override {
    JobCommand::Declare(flags);
    flags.Optional("--problem NAME", problem_, "Only this problem");
    flags.Optional("--config TEXT", config_, "Explain this config, such as 'TILE=16 UNROLL=4'");
  }

  StatusOr<ExitStatus> Run() override {
    ASSIGN_OR_RETURN(const auto view, session_.View(id_));
    RETURN_IF_ERROR(
        (session_.json() ? WriteWhyJson : WriteWhy)(*view, problem_, config_, ToStdout));
    return ExitStatus::kSuccess;
  }

 private:
  std::string problem_;
  std::string config_;
};

}  // namespace

std::unique_ptr<Command> WhyCommand() { return std::make_unique<Why>(); }

}  // namespace winnow
