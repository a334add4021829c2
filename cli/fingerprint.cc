#include "cli/commands.h"
#include "cli/console.h"
#include "toolchain/manifest.h"

namespace winnow {
namespace {

class Fingerprint : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("DIR", directory_, "A tool directory");
    flags.Json(json_);
  }

  StatusOr<ExitStatus> Run() override {
    ASSIGN_OR_RETURN(const pb::Manifest manifest, ScanDirectory(directory_));
    const std::string fingerprint = FingerprintOf(manifest);
    RETURN_IF_ERROR(ToStdout(json_ ? fmt::format("{{\"fingerprint\":\"{}\"}}\n", fingerprint)
                                   : fingerprint + "\n"));
    return ExitStatus::kSuccess;
  }

 private:
  std::string directory_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> FingerprintCommand() { return std::make_unique<Fingerprint>(); }

}  // namespace winnow
