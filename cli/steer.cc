#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "cli/submit.h"
#include "reports/summary.h"
#include "reports/wording.h"

namespace winnow {
namespace {

class Steer : public JobCommand {
 public:
  explicit Steer(pb::Control::Action action) { control_.set_action(action); }

  void Declare(Flags& flags) override {
    JobCommand::Declare(flags);
    if (control_.action() != pb::Control::PRIORITISE) return;
    flags.Required("PRIORITY", priority_, -kMaxPriority, kMaxPriority,
                   "From -1000 to 1000; higher goes first");
  }

  StatusOr<ExitStatus> Run() override {
    control_.set_priority(static_cast<int>(priority_));
    RETURN_IF_ERROR(session_.OpenToRead());
    ASSIGN_OR_RETURN(const pb::JobRecord record, session_.client().Steer(id_, control_));
    std::string text = fmt::format("job {} is {}", record.id(), StateName(record));
    if (control_.action() != pb::Control::CANCEL && record.state() != pb::JobRecord::RUNNING) {
      return BadInput("{}; this command is for a job that is running", text);
    }
    if (control_.action() == pb::Control::PRIORITISE) {
      text += fmt::format(" at priority {}", record.priority());
    }
    RETURN_IF_ERROR(session_.json() ? WriteSubmittedJson(record, ToStdout) : ToStdout(text + "\n"));
    return ExitStatus::kSuccess;
  }

 private:
  pb::Control control_;
  int64_t priority_ = 0;
};

}  // namespace

std::unique_ptr<Command> CancelCommand() { return std::make_unique<Steer>(pb::Control::CANCEL); }
std::unique_ptr<Command> PauseCommand() { return std::make_unique<Steer>(pb::Control::PAUSE); }
std::unique_ptr<Command> ResumeCommand() { return std::make_unique<Steer>(pb::Control::RESUME); }
std::unique_ptr<Command> PrioritiseCommand() {
  return std::make_unique<Steer>(pb::Control::PRIORITISE);
}

}  // namespace winnow
