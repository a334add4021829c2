#include "cli/commands.h"

#include <filesystem>

#include "backends/description.h"
#include "cli/console.h"
#include "cli/embedded.h"
#include "cli/version.h"
#include "core/suggestion.h"

namespace winnow {
namespace {

struct Group {
  const char* title;
  std::vector<CommandEntry> commands;
};

std::vector<Group> Groups() {
  return {
      {"Run a job",
       {{"tune", "Find the fastest config of each problem", TuneCommand},
        {"sweep", "Check every case", SweepCommand},
        {"bench", "Time tuned configs against baselines, and catch regressions", BenchCommand},
        {"replay", "Tune against a recording of an earlier run", ReplayCommand},
        {"space", "List a job's configs", SpaceCommand}}},
      {"Follow and steer it",
       {{"status", "Show a job, or list the jobs", StatusCommand},
        {"wait", "Follow a job to its end", WaitCommand},
        {"cancel", "End a job for good", CancelCommand},
        {"pause", "Give a job no more work for now", PauseCommand},
        {"resume", "Let a paused or interrupted job go on", ResumeCommand},
        {"prioritise", "Change a job's priority", PrioritiseCommand}}},
      {"Read what it found",
       {{"why", "Explain what became of a job or a config", WhyCommand},
        {"results", "Print a job's candidates as JSON lines", ResultsCommand},
        {"export", "Write a job's tuning DB, or another view of it", ExportCommand},
        {"report", "Write the HTML report of a job, or of CSV files", ReportCommand},
        {"artifacts", "Extract what failing cases or a profiler left behind", ArtifactsCommand},
        {"ir", "Show the MLIR passes of a case, and which one broke", IrCommand},
        {"merge", "Join the result files of a sweep's shards", MergeCommand}}},
      {"Keep tuning DBs",
       {{"publish", "Make tunes or DB files the next version of a DB", PublishCommand},
        {"fetch", "Write a version of a published DB", FetchCommand},
        {"versions", "List the published DBs", VersionsCommand},
        {"diff", "Compare two tunes, versions or DB files, row by row", DiffCommand}}},
      {"Run a cluster",
       {{"coordinator", "Serve a store to a cluster", CoordinatorCommand},
        {"worker", "Work for a coordinator", WorkerCommand},
        {"slurm", "Ask Slurm for workers as the queue needs them", SlurmCommand},
        {"token", "Issue, list or revoke a coordinator's tokens", TokenCommand},
        {"workers", "List the workers, and what their cards are doing", WorkersCommand},
        {"drain", "Give a worker no more work", DrainCommand}}},
      {"Look after a store",
       {{"backup", "Copy a store, even while it is in use", BackupCommand},
        {"restore", "Make a store from a backup", RestoreCommand},
        {"prune", "Remove old jobs from a store", PruneCommand}}},
      {"Look at a machine",
       {{"doctor", "Check this machine's GPUs and rocMLIR build", DoctorCommand},
        {"arch", "Print what is known of AMD chips", ArchCommand},
        {"fingerprint", "Print the fingerprint of a tool directory", FingerprintCommand},
        {kProfiledCommand, nullptr, ProfiledCommand},
        {kServeCommand, nullptr, ServeCommand}}},
      {"Replace a script, with its flags and its files",
       {{"tuning-runner", "Tune rocMLIR's kernels", TuningRunnerCommand, "tuningRunner.py"},
        {"quick-tuning-gen", "Make rocMLIR's quick-tuning lists", QuickTuningGenCommand,
         "quickTuningGen.py"},
        {"parameter-sweeps", "Check rocMLIR's convolutions and GEMMs", ParameterSweepsCommand,
         "parameterSweeps.py"},
        {"attention-sweeps", "Check rocMLIR's attention kernels", AttentionSweepsCommand,
         "attentionSweeps.py"},
        {"perf-runner", "Benchmark rocMLIR", PerfRunnerCommand, "perfRunner.py"},
        {"tune-gemm", "Tune a Triton GEMM", TuneGemmCommand, "tune_gemm.py"}}},
  };
}

// The manual page and the shell's completion take each indented line for a command.
std::string Help(const std::vector<Group>& groups) {
  std::string text =
      "Tunes GPU kernels and runs parameter sweeps, on one machine or a cluster.\n"
      "Usage: winnow COMMAND ..., winnow COMMAND --help, or winnow --version\n";
  for (const Group& group : groups) {
    text += fmt::format("\n{}:\n", group.title);
    for (const CommandEntry& entry : group.commands) {
      if (entry.help == nullptr) continue;
      text += fmt::format("  {:<18}{}", entry.name, entry.help);
      text += entry.script == nullptr ? "\n" : fmt::format(" ({})\n", entry.script);
    }
  }
  return text;
}

StatusOr<ExitStatus> Print(const std::string& text) {
  RETURN_IF_ERROR(ToStdout(text));
  return ExitStatus::kSuccess;
}

}  // namespace

StatusOr<ExitStatus> RunCommandLine(const std::string& program, std::vector<std::string> words) {
  const std::vector<Group> groups = Groups();
  std::vector<CommandEntry> entries;
  for (const Group& group : groups) std::ranges::copy(group.commands, std::back_inserter(entries));
  const std::string called = std::filesystem::path(program).filename();
  for (const CommandEntry& entry : entries) {
    if (entry.script != nullptr && called == entry.script) return RunCommand(entry, words);
  }

  if (words.empty()) {
    std::fputs(Help(groups).c_str(), stderr);
    return ExitStatus::kBadInput;
  }
  if (words[0] == "--version") return Print(VersionText() + "\n");
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    if (words.size() == 1) return Print(Help(groups));
    words = {words[1], "--help"};
  }
  std::vector<std::string> names;
  for (const CommandEntry& entry : entries) {
    if (words[0] == entry.name) return RunCommand(entry, {words.begin() + 1, words.end()});
    if (entry.help != nullptr) names.emplace_back(entry.name);
  }
  if (words[0].starts_with('-')) return BadInput("name the command first; see `winnow --help`");
  return BadInput("there is no command '{}'; {}", words[0], Suggestion(words[0], names));
}

}  // namespace winnow
