#include "reports/artifacts.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/exporting.h"
#include "cli/session.h"

namespace winnow {
namespace {

class Artifacts : public JobCommand {
 public:
  void Declare(Flags& flags) override {
    JobCommand::Declare(flags);
    flags.Optional("--out DIR", out_, "Where to put them (default: artifacts-ID)");
    flags.Optional("--problem NAME", problem_, "Only this problem's");
    flags.Optional("--config TEXT", config_, "Only this case's, such as 'TILE=16 UNROLL=4'");
  }

  StatusOr<ExitStatus> Run() override {
    ASSIGN_OR_RETURN(const auto view, session_.View(id_));
    if (out_.empty()) out_ = fmt::format("artifacts-{}", view->status().record().id());
    std::vector<Path> paths;
    RETURN_IF_ERROR(ExtractArtifacts(*view, problem_, config_, out_, [&](std::string_view line) {
      paths.emplace_back(line.substr(0, line.find('\t')));
      return session_.json() ? OkStatus() : ToStdout(line);
    }));
    if (paths.empty()) Say("there are none: only a failing case or a profiler leaves any");
    if (session_.json()) RETURN_IF_ERROR(ToStdout(FilesJson(paths)));
    return ExitStatus::kSuccess;
  }

 private:
  std::string out_;
  std::string problem_;
  std::string config_;
};

}  // namespace

std::unique_ptr<Command> ArtifactsCommand() { return std::make_unique<Artifacts>(); }

}  // namespace winnow
