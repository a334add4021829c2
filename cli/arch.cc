#include "cli/commands.h"
#include "cli/console.h"
#include "device/native.h"
#include "reports/chips.h"

namespace winnow {
namespace {

class ShowArch : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Optional("NAME", name_, "An arch, or native, or native:N (default: list the chips)");
    flags.Json(json_);
  }

  StatusOr<ExitStatus> Run() override {
    ASSIGN_OR_RETURN(const std::string text, Describe());
    RETURN_IF_ERROR(ToStdout(text));
    return ExitStatus::kSuccess;
  }

 private:
  StatusOr<std::string> Describe() const {
    if (name_.empty()) return json_ ? ChipsJson() : ChipsText();
    ASSIGN_OR_RETURN(const DeviceArch found, ResolveArch(name_));
    return (json_ ? ArchJson : ArchText)(found.arch,
                                         {found.product, found.compute_units, found.chiplets});
  }

  std::string name_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> ArchCommand() { return std::make_unique<ShowArch>(); }

}  // namespace winnow
