#include "cli/commands.h"
#include "cli/conclusion.h"
#include "cli/console.h"
#include "cli/scripts/sweep_ending.h"
#include "reports/artifacts.h"
#include "reports/shard_file.h"

namespace winnow {
namespace {

class MergeShards : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("FILE", files_, "The result file of every shard");
    conclusion_.Declare(flags);
    flags.Optional("--artifacts DIR", artifacts_, "Extract what the failing cases left behind");
    flags.Json(json_);
  }

  StatusOr<ExitStatus> Run() override {
    conclusion_.RemoveOldReports();
    ASSIGN_OR_RETURN(const auto view,
                     MergeShardFiles(std::vector<Path>(files_.begin(), files_.end())));
    RETURN_IF_ERROR(conclusion_.Prepare(view->job()));
    if (!artifacts_.empty()) {
      RETURN_IF_ERROR(ExtractArtifacts(*view, "", "", artifacts_, [](std::string_view line) {
        Say(line);
        return OkStatus();
      }));
    }
    return DrawAsSubmitted(conclusion_, *view, json_);
  }

 private:
  std::vector<std::string> files_;
  std::string artifacts_;
  Conclusion conclusion_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MergeCommand() { return std::make_unique<MergeShards>(); }

}  // namespace winnow
