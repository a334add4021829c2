#include "reports/workers.h"

#include <algorithm>
#include <thread>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"

namespace winnow {
namespace {

Status Show(const pb::WorkerList& list, const Session& session) {
  return (session.json() ? WriteWorkersJson : WriteWorkersText)(list, ToStdout);
}

class Workers : public Command {
 public:
  void Declare(Flags& flags) override { session_.Declare(flags); }

  StatusOr<ExitStatus> Run() override {
    RETURN_IF_ERROR(session_.OpenToRead());
    ASSIGN_OR_RETURN(const pb::WorkerList list, session_.client().Workers());
    RETURN_IF_ERROR(Show(list, session_));
    return ExitStatus::kSuccess;
  }

 private:
  Session session_;
};

class Drain : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("WORKER", name_, "Its name, as `winnow workers` shows it");
    flags.Switch("--wait", wait_, "Return only when it holds no work");
    flags.Switch("--undo", undo_, "Give it work again");
    session_.Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    RETURN_IF_ERROR(session_.OpenToRead());
    if (session_.embedded()) return BadInput("only a cluster's workers can be drained");
    pb::Draining draining;
    draining.set_worker(name_);
    draining.set_undo(undo_);
    ASSIGN_OR_RETURN(pb::WorkerList list, session_.client().Drain(draining));
    const auto busy = [](const auto& one) { return one.state() == pb::WorkerStatus::DRAINING; };
    while (wait_ && std::ranges::any_of(list.workers(), busy)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(250));
      ASSIGN_OR_RETURN(list, session_.client().Drain(draining));
    }
    RETURN_IF_ERROR(Show(list, session_));
    return ExitStatus::kSuccess;
  }

 private:
  Session session_;
  std::string name_;
  bool wait_ = false;
  bool undo_ = false;
};

}  // namespace

std::unique_ptr<Command> WorkersCommand() { return std::make_unique<Workers>(); }
std::unique_ptr<Command> DrainCommand() { return std::make_unique<Drain>(); }

}  // namespace winnow
