#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "backends/rocmlir/gpus.h"
#include "backends/rocmlir/job.h"
#include "backends/rocmlir/job_work.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/scripts/tuning_runner_output.h"
#include "cli/scripts/tuning_runner_rejoin.h"
#include "cli/scripts/tuning_runner_report.h"
#include "cli/submit.h"
#include "core/arch.h"
#include "proto/outcome.h"
#include "reports/summary.h"

namespace winnow {
namespace {

using namespace rocmlir;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

class TuningRunner : public Submitting {
 public:
  void Declare(Flags& flags) override {
    flags_.Declare(flags);
    Submitting::Declare(flags);
  }

  // The script has one status for a failed problem and a broken machine.
  StatusOr<ExitStatus> Run() override {
    log_.quiet = flags_.quiet;
    Status status = Tune();
    if (status.ok()) return failed_ == 0 ? ExitStatus::kSuccess : ExitStatus::kFound;
    if (absl::IsCancelled(status)) return status;
    TuningRunnerLog::Error(Message(status));
    return IsBadInput(status) ? ExitStatus::kBadInput : ExitStatus::kFound;
  }

 private:
  struct Machine {
    pb::DeviceClass device_class;
    Dialect dialect;
  };

  Status Tune() {
    RETURN_IF_ERROR(Prepare());
    if (dry_run_ && !local()) return ListEverywhere();
    const StatusOr<std::vector<Machine>> machines = local() ? LocalMachines() : AskWorkers();
    if (dry_run_ && !machines.ok() && !IsBadInput(machines.status())) {
      log_.Warning(Message(machines.status()));
      return ListEverywhere();
    }
    RETURN_IF_ERROR(machines.status());
    RETURN_IF_ERROR(ReadMlirInputs(TargetOf(machines->front().device_class).chip()));
    RETURN_IF_ERROR(ChooseProblems(*machines));
    if (flags_.status) return OkStatus();
    if (dry_run_) return ListProblems();
    if (draft_.job.problems().empty()) return OkStatus();

    pb::Options& options = *draft_.job.mutable_options();
    if (options.archs().empty()) options.add_archs(machines->front().device_class.arch());
    RETURN_IF_ERROR(session_.OpenToSubmit(slots_));
    draft_.job.set_name(fmt::format("{}-{}", flags_.operation, flags_.space));
    ApplyName(draft_.job);
    RETURN_IF_ERROR(RejoinEarlierJob(session_, outputs_, draft_.job));
    const auto notice = [&](const pb::JobStatus& status) { return Notice(status); };
    ASSIGN_OR_RETURN(const auto view, Submit(std::move(draft_), {notice, flags_.quiet}));
    if (view) return Conclude(*view);
    log_.Info("a detached job writes no file; `winnow export ID --format rocmlir` does");
    return OkStatus();
  }

  bool local() const { return session_.access().empty(); }

  // All that needs neither tools nor GPUs.
  Status Prepare() {
    RETURN_IF_ERROR(flags_.Check());
    if (flags_.output == "-" && session_.json()) {
      return BadInput("--json and --output - would share stdout; name a file");
    }
    for (const std::string& remark : flags_.Remarks()) log_.Info(remark);
    if (flags_.writes_debug() && IsStream(flags_.output)) {
      log_.Warning("there is no .debug file unless --output names a file");
    }
    RETURN_IF_ERROR(SetOptions(*draft_.job.mutable_options()));
    flags_.SetOptions(*draft_.job.mutable_options());
    ASSIGN_OR_RETURN(work_, flags_.Work());
    if (!flags_.build_dir.empty()) work_.set_build_dir(absolute(Path(flags_.build_dir)));
    ASSIGN_OR_RETURN(source_, ProblemSource::Read(flags_));
    return OkStatus();
  }

  StatusOr<std::vector<Machine>> LocalMachines() {
    RETURN_IF_ERROR(source_->OpenTools());
    work_.set_build_dir(source_->build_dir());
    ASSIGN_OR_RETURN(const auto classes, LocalClasses({work_.gpus().begin(), work_.gpus().end()}));
    const std::vector<std::string> wanted =
        archs_.empty() ? std::vector{classes[0].arch()} : archs_;
    std::vector<Machine> machines;
    for (const pb::DeviceClass& each : classes) {
      if (std::ranges::any_of(wanted,
                              [&](const auto& arch) { return ArchMatches(arch, each.arch()); })) {
        machines.push_back({each, source_->dialect()});
      } else if (archs_.empty()) {
        log_.Warning(Name(each) + " is left out; choose with --gpus or --arch");
      }
    }
    if (!machines.empty()) return machines;
    return BadInput("--arch: no GPU here is one of those; the first is a {}", Name(classes[0]));
  }

  StatusOr<std::vector<Machine>> AskWorkers() {
    Draft probe;
    RETURN_IF_ERROR(SetOptions(*probe.job.mutable_options()));
    SetWork(work_, probe.job);
    *probe.job.add_problems() = ProbeProblem();
    probe.job.set_name("rocmlir-probe");
    std::string awaited;
    const auto notice = [&](const pb::JobStatus& status) {
      if (std::exchange(awaited, status.waiting_for()) != status.waiting_for() &&
          !awaited.empty()) {
        log_.Info("waiting for " + awaited);
      }
      return true;
    };
    ASSIGN_OR_RETURN(const auto view, Consult(std::move(probe), {notice, true}));
    std::vector<Machine> machines;
    for (const pb::Contest& contest : view->status().contests()) {
      ASSIGN_OR_RETURN(const Dialect dialect, DialectOf(contest.method()));
      machines.push_back({contest.device_class(), dialect});
    }
    std::ranges::sort(machines, {}, [](const Machine& each) { return Name(each.device_class); });
    if (machines.empty()) return Broken("no worker said what it has");
    return machines;
  }

  Status ReadMlirInputs(const std::string& chip) {
    ASSIGN_OR_RETURN(const std::vector<std::string> warnings, source_->ReadMlir(chip, draft_));
    for (const std::string& warning : warnings) log_.Warning(warning);
    if (flags_.test_dir.empty() || dry_run_ || flags_.status) return OkStatus();
    return WriteFile("fusion_config_file", source_->configs(), 0666);
  }

  StatusOr<TuningRunnerOutput*> OutputOf(const Machine& machine) {
    const std::string name = Name(machine.device_class);
    if (const auto known = outputs_.find(name); known != outputs_.end()) return &known->second;
    const auto same = [&](const pb::DeviceClass& other) { return Name(other) == name; };
    if (std::ranges::none_of(classes_, same)) classes_.push_back(machine.device_class);
    const Path path = IsStream(flags_.output)
                          ? Path(flags_.output)
                          : FileOfClass(flags_.output, machine.device_class, classes_);
    TuningRunnerOutput& output =
        outputs_.try_emplace(name, flags_, path, TargetOf(machine.device_class), machine.dialect)
            .first->second;
    RETURN_IF_ERROR(output.Resume(work_.commit()));
    return &output;
  }

  // Gives the job each problem that is pending on some machine.
  Status ChooseProblems(const std::vector<Machine>& machines) {
    work_.set_commit(CommitOf(work_.build_dir()));
    SetWork(work_, draft_.job);
    for (const Machine& machine : machines) classes_.push_back(machine.device_class);
    ProblemList problems;
    for (const Machine& machine : machines) {
      ASSIGN_OR_RETURN(std::vector<ListedProblem> listed,
                       source_->ProblemsOn(TargetOf(machine.device_class), machine.dialect));
      ASSIGN_OR_RETURN(TuningRunnerOutput* const output, OutputOf(machine));
      log_.Info(fmt::format("{}, dialect {}: {}", Name(machine.device_class),
                            ToString(machine.dialect), output->path().string()));
      const size_t total = listed.size();
      if (total == 0) log_.Warning("the list has no problem for this chip");
      listed = output->Pending(std::move(listed));
      TuningRunnerLog{flags_.quiet && !flags_.status}.Info(
          fmt::format("{}/{} config(s) pending tuning", listed.size(), total));
      if (!flags_.status) RETURN_IF_ERROR(output->MakeRoomFor(listed));
      for (ListedProblem& one : listed) problems.Add(std::move(one));
    }
    for (const ListedProblem& listed : problems.list()) {
      // Two classes may be one target, and then the problem stays for both.
      std::set<Target> except;
      for (const auto& [name, output] : outputs_) except.insert(output.target());
      for (const auto& [name, output] : outputs_) {
        if (output.IsPending(listed.name())) except.erase(output.target());
      }
      *draft_.job.add_problems() = ToJobProblem(listed, std::vector(except.begin(), except.end()));
    }
    return OkStatus();
  }

  Status ListEverywhere() {
    std::string chip;
    if (!flags_.test_dir.empty()) {
      ASSIGN_OR_RETURN(chip, ChipToLowerFor(draft_.job.options()));
    }
    RETURN_IF_ERROR(ReadMlirInputs(chip));
    ASSIGN_OR_RETURN(const std::vector<ListedProblem> problems, source_->ProblemsOn());
    log_.Info(fmt::format("{} config(s) over all chips and dialects", problems.size()));
    for (const ListedProblem& listed : problems) *draft_.job.add_problems() = ToJobProblem(listed);
    return ListProblems();
  }

  Status ListProblems() const {
    std::string text;
    for (const pb::Problem& problem : draft_.job.problems()) {
      if (!session_.json()) {
        text.append(problem.name()) += '\n';
        continue;
      }
      if (!text.empty()) text += ',';
      AppendJsonString(problem.name(), text);
    }
    return ToStdout(session_.json() ? fmt::format("{{\"problems\":[{}]}}\n", text) : text);
  }

  // Writes what has ended since the last time, now and then: each time copies the files, and that
  // may take a twentieth of the run.
  bool Notice(const pb::JobStatus& status) {
    const Clock::time_point start = Clock::now();
    if (detach_ || start < next_look_ || !broken_.ok()) return broken_.ok();
    const auto view = session_.View(std::to_string(status.record().id()));
    if (view.ok()) broken_ = Collect(**view);
    const Duration usual =
        std::clamp<Duration>(Duration(status.record().wall_ns()) / 20, 200ms, 30s);
    next_look_ = Clock::now() + std::max<Duration>(usual, (Clock::now() - start) * 20);
    return broken_.ok() && !aborted();
  }

  bool aborted() const { return flags_.abort_on_error && failed_ != 0; }

  Status Collect(const JobView& view) {
    ASSIGN_OR_RETURN(const Results results, Results::Of(view));
    std::map<TuningRunnerOutput*, std::vector<TuningRunnerOutput::Ended>> ended;
    for (const pb::Contest& contest : view.status().contests()) {
      if (contest.phase() != pb::Contest::DONE || !collected_.insert(contest.id()).second) continue;
      ASSIGN_OR_RETURN(const Dialect dialect, DialectOf(contest.method()));
      ASSIGN_OR_RETURN(TuningRunnerOutput* const output,
                       OutputOf({contest.device_class(), dialect}));
      if (!output->IsPending(view.job().problems(contest.problem()).name())) continue;
      ASSIGN_OR_RETURN(std::string failure, ReportEnded(flags_, results, contest));
      ++(failure.empty() ? tuned_ : failed_);
      ended[output].push_back({&contest, std::move(failure)});
    }
    for (const auto& [output, contests] : ended) RETURN_IF_ERROR(output->Add(results, contests));
    return OkStatus();
  }

  Status Conclude(const JobView& view) {
    RETURN_IF_ERROR(broken_);
    RETURN_IF_ERROR(Collect(view));
    if (session_.json()) RETURN_IF_ERROR(WriteSummaryJson(view, ToStdout));
    log_.Info(fmt::format("{} config(s) tuned, {} failed", tuned_, failed_));
    return aborted() ? OkStatus() : CheckDone(view.status().record());
  }

  TuningRunnerFlags flags_;
  TuningRunnerLog log_;
  pb::Rocmlir work_;
  Draft draft_;
  std::optional<ProblemSource> source_;
  std::vector<pb::DeviceClass> classes_;
  TuningRunnerOutputs outputs_;
  std::set<uint64_t> collected_;  // Contests.
  Clock::time_point next_look_;
  Status broken_;  // Why the files could not be written.
  size_t tuned_ = 0;
  size_t failed_ = 0;
};

}  // namespace

std::unique_ptr<Command> TuningRunnerCommand() { return std::make_unique<TuningRunner>(); }

}  // namespace winnow
