#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "proto/outcome.h"
#include "reports/summary.h"

namespace winnow {
namespace {

class Cancel : public JobCommand {
 public:
  StatusOr<ExitStatus> Run() override {
    RETURN_IF_ERROR(session_.OpenToRead());
    pb::Control control;
    control.set_action(pb::Control::CANCEL);
    ASSIGN_OR_RETURN(const pb::JobRecord record, session_.client().Steer(id_, control));
    RETURN_IF_ERROR(session_.json() ? WriteSubmittedJson(record, ToStdout)
                                    : ToStdout(fmt::format("job {} is {}\n", record.id(),
                                                           Name(record.state()))));
    return ExitStatus::kSuccess;
  }
};

}  // namespace

std::unique_ptr<Command> CancelCommand() { return std::make_unique<Cancel>(); }

}  // namespace winnow
