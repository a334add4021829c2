#include "cli/commands.h"
#include "cli/console.h"
#include "cli/registry.h"
#include "cli/signals.h"
#include "reports/export.h"
#include "reports/html/job_page.h"

namespace winnow {
namespace {

// Those that reports/export.cc lies below.
void AddOtherFormats() {
  static constexpr ExportFormat kPage[] = {
      {"html", "the job's report", ".html", {}, ExportFormat::kWholeJob, html::WriteJobPage}};
  AddExportFormats(kPage);
  for (const Backend& backend : Backends()) {
    if (backend.formats != nullptr) AddExportFormats(backend.formats());
  }
}

StatusOr<ExitStatus> Run(int argc, char** argv) try {
  ASSIGN_OR_RETURN(const ExitStatus status, RunCommandLine(argv[0], {argv + 1, argv + argc}));
  if (std::fflush(stdout) != 0) return ErrnoError("write the output");
  return status;
} catch (const std::bad_alloc&) {
  return Broken("out of memory");
}

ExitStatus StatusOf(const Status& error) {
  if (IsBadInput(error)) return ExitStatus::kBadInput;
  return absl::IsCancelled(error) ? ExitStatus::kInterrupted : ExitStatus::kBroken;
}

}  // namespace
}  // namespace winnow

int main(int argc, char** argv) {
  using namespace winnow;
  if (const std::optional<int> status = RunRole(argc, argv, AllRoles())) return *status;
  ExitOnSignals();
  AddOtherFormats();
  const StatusOr<ExitStatus> status = Run(argc, argv);
  if (!status.ok()) Say(Message(status.status()));
  return static_cast<int>(status.ok() ? *status : StatusOf(status.status()));
}
