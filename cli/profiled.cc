#include "cli/commands.h"
#include "cli/registry.h"

namespace winnow {
namespace {

class Profiled : public Command {
 public:
  void Declare(Flags& flags) override { flags.Required("FILE", file_, "What a worker wrote"); }

  StatusOr<ExitStatus> Run() override {
    RETURN_IF_ERROR(BackendWith(&Backend::launch_profiled).launch_profiled(file_));
    return ExitStatus::kSuccess;
  }

 private:
  std::string file_;
};

}  // namespace

std::unique_ptr<Command> ProfiledCommand() { return std::make_unique<Profiled>(); }

}  // namespace winnow
