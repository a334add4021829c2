// Every command. Each is defined in the file of its name, unless another is given.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"

namespace winnow {

// Runs the one that the program's name or else the first word asks for.
StatusOr<ExitStatus> RunCommandLine(const std::string& program, std::vector<std::string> words);

std::unique_ptr<Command> ArchCommand();
std::unique_ptr<Command> ArtifactsCommand();
std::unique_ptr<Command> BackupCommand();  // upkeep.cc
std::unique_ptr<Command> BenchCommand();
std::unique_ptr<Command> CancelCommand();  // steer.cc
std::unique_ptr<Command> CoordinatorCommand();
std::unique_ptr<Command> DiffCommand();
std::unique_ptr<Command> DoctorCommand();
std::unique_ptr<Command> DrainCommand();  // workers.cc
std::unique_ptr<Command> ExportCommand();
std::unique_ptr<Command> FetchCommand();
std::unique_ptr<Command> FingerprintCommand();
std::unique_ptr<Command> IrCommand();
std::unique_ptr<Command> MergeCommand();
std::unique_ptr<Command> PauseCommand();       // steer.cc
std::unique_ptr<Command> PrioritiseCommand();  // steer.cc
std::unique_ptr<Command> ProfiledCommand();
std::unique_ptr<Command> PruneCommand();  // upkeep.cc
std::unique_ptr<Command> PublishCommand();
std::unique_ptr<Command> ReplayCommand();  // tune.cc
std::unique_ptr<Command> ReportCommand();
std::unique_ptr<Command> RestoreCommand();  // upkeep.cc
std::unique_ptr<Command> ResultsCommand();
std::unique_ptr<Command> ResumeCommand();  // steer.cc
std::unique_ptr<Command> SlurmCommand();
std::unique_ptr<Command> SpaceCommand();
std::unique_ptr<Command> StatusCommand();
std::unique_ptr<Command> SweepCommand();
std::unique_ptr<Command> TokenCommand();
std::unique_ptr<Command> TuneCommand();
std::unique_ptr<Command> VersionsCommand();  // publish.cc
std::unique_ptr<Command> WaitCommand();
std::unique_ptr<Command> WhyCommand();
std::unique_ptr<Command> WorkerCommand();
std::unique_ptr<Command> WorkersCommand();

// In scripts/.
std::unique_ptr<Command> AttentionSweepsCommand();
std::unique_ptr<Command> ParameterSweepsCommand();
std::unique_ptr<Command> PerfRunnerCommand();
std::unique_ptr<Command> QuickTuningGenCommand();
std::unique_ptr<Command> TuneGemmCommand();
std::unique_ptr<Command> TuningRunnerCommand();

}  // namespace winnow
