#include "cli/commands.h"
#include "cli/console.h"
#include "cli/exporting.h"
#include "cli/session.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

class ExportJob : public JobCommand {
 public:
  void Declare(Flags& flags) override {
    JobCommand::Declare(flags);
    std::string formats = "One of these; by default, what the ending of --out says";
    for (const ExportFormat& format : ExportFormats()) {
      formats += fmt::format("\n{}: {}", format.name, format.description);
    }
    flags.Optional("--format NAME", format_, formats);
    flags.Optional("--out FILE", out_, "Instead of stdout. A tuning DB keeps its other rows");
    flags.Optional("--problem NAME", selection_.problem, "Only this problem");
    flags.Optional("--device TEXT", selection_.device_class,
                   "Only device classes with this in their name");
  }

  StatusOr<ExitStatus> Run() override {
    ASSIGN_OR_RETURN(const ExportFormat* const format, ChosenFormat(format_, out_));
    ASSIGN_OR_RETURN(const auto view, session_.View(id_));
    ASSIGN_OR_RETURN(const auto paths, UpdateExport(*view, *format, selection_, out_));
    RETURN_IF_ERROR(ListFiles(paths, out_, session_.json()));
    if (paths.empty()) return ExitStatus::kFound;
    const pb::JobRecord& record = view->status().record();
    if (record.state() != pb::JobRecord::DONE) {
      Say(fmt::format("job {} is {}, so this is only what it has so far", record.id(),
                      Name(record.state())));
    }
    return ExitStatus::kSuccess;
  }

 private:
  std::string format_;
  std::string out_;
  Selection selection_;
};

}  // namespace

std::unique_ptr<Command> ExportCommand() { return std::make_unique<ExportJob>(); }

}  // namespace winnow
