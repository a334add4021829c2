#include "cli/commands.h"
#include "cli/embedded.h"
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

}  // namespace
}  // namespace winnow

int main(int argc, char** argv) {
  using namespace winnow;
  static constexpr CommandEntry kCommands[] = {
      {"tune", "Find the fastest config of each problem", TuneCommand},
      {"sweep", "Check every case", SweepCommand},
      {"replay", "Tune against a recording of an earlier run", ReplayCommand},
      {"parameter-sweeps", "Check rocMLIR's convolutions and GEMMs", ParameterSweepsCommand,
       "parameterSweeps.py"},
      {"attention-sweeps", "Check rocMLIR's attention kernels", AttentionSweepsCommand,
       "attentionSweeps.py"},
      {"space", "List a job's configs", SpaceCommand},
      {"bench", "Time tuned configs against baselines, and catch regressions", BenchCommand},
      {"arch", "Print what is known of AMD chips", ArchCommand},
      {"doctor", "Check this machine's GPUs and rocMLIR build", DoctorCommand},
      {"fingerprint", "Print the fingerprint of a tool directory", FingerprintCommand},
      {"coordinator", "Serve a store to a cluster", CoordinatorCommand},
      {"worker", "Work for a coordinator", WorkerCommand},
      {"slurm", "Ask Slurm for workers as the queue needs them", SlurmCommand},
      {"token", "Issue, list or revoke a coordinator's tokens", TokenCommand},
      {"status", "Show a job, or list the jobs", StatusCommand},
      {"wait", "Follow a job to its end", WaitCommand},
      {"cancel", "End a job for good", CancelCommand},
      {"pause", "Give a job no more work for now", PauseCommand},
      {"resume", "Let a paused or interrupted job go on", ResumeCommand},
      {"prioritise", "Change a job's priority", PrioritiseCommand},
      {"why", "Explain what became of a job or a config", WhyCommand},
      {"results", "Print a job's candidates as JSON lines", ResultsCommand},
      {"export", "Write a job's tuning DB, or another view of it", ExportCommand},
      {"publish", "Make tunes or DB files the next version of a DB", PublishCommand},
      {"fetch", "Write a version of a published DB", FetchCommand},
      {"versions", "List the published DBs", VersionsCommand},
      {"diff", "Compare two tunes, versions or DB files, row by row", DiffCommand},
      {"report", "Write the HTML report of a job, or of CSV files", ReportCommand},
      {"artifacts", "Extract what a job's failing cases or its profiler left behind",
       ArtifactsCommand},
      {"ir", "Show the MLIR passes of a case, and which one broke", IrCommand},
      {"merge", "Join the result files of a sweep's shards", MergeCommand},
      {"workers", "List the workers, and what their cards are doing", WorkersCommand},
      {"drain", "Give a worker no more work", DrainCommand},
      {"backup", "Copy a store, even while it is in use", BackupCommand},
      {"restore", "Make a store from a backup", RestoreCommand},
      {"prune", "Remove old jobs from a store", PruneCommand},
      {"perf-runner", "Benchmark rocMLIR, as perfRunner.py does", PerfRunnerCommand,
       "perfRunner.py"},
      {"tune-gemm", "Tune a Triton GEMM, as tune_gemm.py does", TuneGemmCommand, "tune_gemm.py"},
      {"tuning-runner", "Tune rocMLIR's kernels, as its tuningRunner.py does", TuningRunnerCommand,
       "tuningRunner.py"},
      {kProfiledCommand, nullptr, ProfiledCommand},
      {"quick-tuning-gen", "Make rocMLIR's quick-tuning lists", QuickTuningGenCommand,
       "quickTuningGen.py"},
      {kServeCommand, nullptr, ServeCommand},
  };
  if (const std::optional<int> status = RunRole(argc, argv, AllRoles())) return *status;
  ExitOnSignals();
  AddOtherFormats();
  return RunCommandLine(argc, argv, kCommands);
}
