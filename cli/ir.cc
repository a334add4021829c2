#include "reports/ir.h"

#include "backends/artifacts.h"
#include "cli/attend.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/narrowing.h"
#include "cli/registry.h"
#include "cli/session.h"
#include "os/random.h"
#include "proto/convert.h"
#include "reports/artifacts.h"
#include "reports/candidate.h"
#include "reports/config_text.h"
#include "reports/wording.h"

namespace winnow {
namespace {

struct Case {
  const pb::Contest* contest = nullptr;  // Null if it has left nothing.
  Index index = 0;
};

Status AskForIr(pb::Job& job) {
  const StatusOr<const Backend*> backend = BackendNamed(job.backend());
  if (backend.ok() && (*backend)->ask_for_ir != nullptr) return (*backend)->ask_for_ir(job);
  return BadInput("it runs no MLIR tool whose passes can be shown; that takes a [{}] job",
                  BackendWith(&Backend::ask_for_ir).name);
}

// The first case with artifacts, of this problem and config unless they are empty.
StatusOr<Case> FindCase(const JobView& view, const std::string& problem,
                        const std::string& config) {
  std::optional<size_t> position;
  if (!problem.empty() || !config.empty()) {
    ASSIGN_OR_RETURN(position, FindProblem(view.job(), problem));
  }
  for (const pb::Contest& contest : view.status().contests()) {
    if (position.value_or(contest.problem()) != contest.problem()) continue;
    Case found;
    const auto visit = [&](Index index, const pb::Result& result) {
      if (!HasArtifacts(result)) return OkStatus();
      found = {&contest, index};
      return absl::CancelledError();
    };
    Status status;
    if (config.empty()) {
      status = view.ForEachResult(contest, visit);
    } else {
      ASSIGN_OR_RETURN(const Index index, FindConfig(view.job(), contest.problem(), config));
      ASSIGN_OR_RETURN(const pb::Result result, view.ResultOf(contest, index));
      status = visit(index, result);
    }
    if (found.contest != nullptr) return found;
    RETURN_IF_ERROR(status);
  }
  return Case();
}

// Unless the trees must be `whole`, their later part will do.
StatusOr<IrFiles> FilesOf(const JobView& view, const Case& found, bool whole) {
  if (found.contest == nullptr) return IrFiles();
  ASSIGN_OR_RETURN(const std::string archive, view.ArtifactsOf(*found.contest, found.index));
  ASSIGN_OR_RETURN(IrFiles files, ReadArchive(archive));
  const auto note = files.find("winnow-left-out.txt");
  if (note != files.end() && note->second.find(kIrFolder) != std::string::npos) {
    const char* const loss = "the dumps of the earlier passes did not fit; raise keep_artifacts";
    if (whole) return BadInput("the cases cannot be compared: {}", loss);
    Say(loss);
  }
  std::erase_if(files, [](const auto& file) { return *file.first.begin() != kIrFolder; });
  return files;
}

class Ir : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("ID", id_, "A job's id or name, or last; or a directory that holds IR trees");
    flags.Optional("--problem NAME", problem_, "The case's problem");
    flags.Optional("--config TEXT", config_,
                   "The case, which is run if it left no trees (default: the first that failed)");
    flags.Optional("--changes PASS", changes_, "Show what a pass did: its number or name, or all");
    flags.Optional("--against CASE", against_,
                   "Find where it diverges from this config, or from the trees in this directory");
    flags.Optional("--against-problem NAME", against_problem_,
                   "The problem of that case, if it is another");
    session_.Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    if (!changes_.empty() && (compares() || session_.json())) {
      return BadInput("--changes prints diffs; leave out --against and --json");
    }
    ASSIGN_OR_RETURN(const IrFiles files,
                     IsTree(id_) ? ReadIrFiles(id_) : Fetch(problem_, config_));
    ASSIGN_OR_RETURN(const std::vector<IrPass> passes, Passes(files));
    std::string text;
    if (compares()) {
      ASSIGN_OR_RETURN(text, Compare(passes));
    } else if (!changes_.empty()) {
      ASSIGN_OR_RETURN(text, ChangesText(passes, changes_));
    } else {
      text = session_.json() ? PassesJson(passes) : PassesText(passes);
    }
    RETURN_IF_ERROR(ToStdout(text));
    return ExitStatus::kSuccess;
  }

 private:
  bool compares() const { return !against_.empty() || !against_problem_.empty(); }

  // A job's name may also be that of a directory, so only a path with a slash means one.
  static bool IsTree(const std::string& name) {
    std::error_code ignored;
    return name.find('/') != std::string::npos && std::filesystem::is_directory(name, ignored);
  }

  static StatusOr<std::vector<IrPass>> Passes(const IrFiles& files) {
    std::vector<IrPass> passes = PassesIn(files);
    if (!passes.empty()) return passes;
    return BadInput(
        "there is no dump of a pass: the case ended before its first one, or the tool does not "
        "take --mlir-print-ir-tree-dir. `winnow why` shows what the case printed");
  }

  StatusOr<std::string> Compare(std::span<const IrPass> passes) {
    if (IsTree(id_) && !IsTree(against_)) {
      return BadInput("--against {}: give a directory, such as ./other", against_);
    }
    ASSIGN_OR_RETURN(const IrFiles files,
                     IsTree(against_)
                         ? ReadIrFiles(against_)
                         : Fetch(against_problem_.empty() ? problem_ : against_problem_,
                                 against_.empty() ? config_ : against_));
    ASSIGN_OR_RETURN(const std::vector<IrPass> others, Passes(files));
    const std::optional<Divergence> divergence = FirstDivergence(passes, others);
    return session_.json() ? DivergenceJson(divergence) : DivergenceText(divergence);
  }

  StatusOr<IrFiles> Fetch(const std::string& problem, const std::string& config) {
    if (view_ == nullptr) {
      // A case may have to be run, which needs a worker.
      const bool may_run = !config_.empty() || !against_.empty();
      if (may_run && session_.exists()) RETURN_IF_ERROR(session_.OpenToSubmit(0));
      ASSIGN_OR_RETURN(view_, session_.View(id_));
    }
    pb::Submission submission;
    pb::Job& job = *submission.mutable_job() = view_->job();
    const std::string id = JobId(view_->status().record());
    RETURN_IF_ERROR(At("job " + id, AskForIr(job)));
    ASSIGN_OR_RETURN(const Case found, FindCase(*view_, problem, config));
    if (config.empty()) {
      if (found.contest == nullptr) {
        return BadInput(
            "no case of job {} failed and left artifacts; name one to run with --config", id);
      }
      ASSIGN_OR_RETURN(const Space space, SpaceOf(job, found.contest->problem()));
      Say(fmt::format("{}: {}", ContestText(job, *found.contest),
                      ConfigText(space.ConfigAt(found.index))));
    }
    if (found.contest != nullptr) return FilesOf(*view_, found, compares());

    RETURN_IF_ERROR(NarrowTo(problem, config, job));
    job.set_name(".ir-" + id);  // With the dot, `last` still means the job that is being looked at.
    job.mutable_options()->clear_shard();
    job.mutable_options()->clear_shards();
    submission.set_submitter(Submitter());
    submission.set_nonce(RandomId() | 1);
    ASSIGN_OR_RETURN(const pb::JobRecord record, SubmitAndAttend(session_, submission));
    if (record.state() != pb::JobRecord::DONE) {
      return Broken("the case did not run: job {} is {}. {}", record.id(), StateName(record),
                    record.error());
    }
    ASSIGN_OR_RETURN(const auto ran, session_.View(JobId(record)));
    ASSIGN_OR_RETURN(const Case dumped, FindCase(*ran, "", ""));
    return FilesOf(*ran, dumped, compares());
  }

  Session session_;
  std::unique_ptr<JobView> view_;
  std::string id_;
  std::string problem_;
  std::string config_;
  std::string changes_;
  std::string against_;
  std::string against_problem_;
};

}  // namespace

std::unique_ptr<Command> IrCommand() { return std::make_unique<Ir>(); }

}  // namespace winnow
