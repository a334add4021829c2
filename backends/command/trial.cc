#include "backends/command/trial.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "backends/artifacts.h"
#include "backends/command/ir_dump.h"
#include "backends/command/judge.h"
#include "backends/command/reproduce.h"
#include "core/digest.h"
#include "process/user.h"
#include "proto/convert.h"
#include "proto/measurement_key.h"

namespace winnow::command {
namespace {

class CommandTrial : public Trial {
 public:
  CommandTrial(const CaseContext& context, Bindings config)
      : context_(context),
        plan_(context.plan),
        config_(std::move(config)),
        tuning_(context.job.kind() == pb::Job::TUNE),
        end_(tuning_ ? plan_.timed : plan_.stages.size()) {}

  Need need() const override {
    if (next_ == end_) return Need::kNothing;
    return OnGpu(next_) ? Need::kDevice : Need::kHost;
  }

  StatusOr<Step> RunStage(std::stop_token stop) override {
    Step step;
    RETURN_IF_ERROR(Run(next_++, step, stop).status());
    if (next_ < end_ || step.failure) return step;
    if (tuning_) {
      products_ = DigestProducts();
    } else {
      step.verified = plan_.verifies;
      if (plan_.work.always_ir()) RETURN_IF_ERROR(KeepArtifacts(end_ - 1, step, stop));
      directory_.reset();
    }
    return step;
  }

  std::optional<uint64_t> Key() const override {
    if (!tuning_ || (end_ > 0 && !products_)) return std::nullopt;
    Digest digest;
    const Template::Lookup lookup = LookupIn(std::string(kNewDirectory));
    digest.Add(plan_.variables.size());
    for (const auto& [name, value] : plan_.variables) {
      digest.Add(name).Add(plan_.tools.Abstract(value.Expand(lookup)));
    }
    for (const Plan::Stage& stage : plan_.stages) {
      digest.Add(stage.spec.SerializeAsString());
      for (const Argv& command : stage.Expand(lookup)) {
        for (const std::string& argument : command) digest.Add(plan_.tools.Abstract(argument));
      }
    }
    return MeasurementKey({.code = products_.value_or(""),
                           .launch = digest.Hex(),
                           .inputs = plan_.files_digest,
                           .runtime = context_.placement.environment,
                           .device_class = context_.placement.device_class,
                           .method = context_.placement.method});
  }

  StatusOr<Step> Time(int count, std::stop_token stop) override {
    Step step;
    for (int i = 0; i < count && !step.failure; ++i) {
      ASSIGN_OR_RETURN(const double sample_ns, Run(plan_.timed, step, stop));
      if (!step.failure) step.samples_ns.push_back(sample_ns);
    }
    return step;
  }

  StatusOr<Step> Verify(std::stop_token stop) override {
    Step step;
    if (!plan_.verifies && plan_.timed + 1 == plan_.stages.size()) return step;
    // What the latest timed run left is still there to be checked.
    const size_t first = latest_ == plan_.timed ? plan_.timed + 1 : plan_.timed;
    for (size_t at = first; at < plan_.stages.size() && !step.failure; ++at) {
      RETURN_IF_ERROR(Run(at, step, stop).status());
    }
    step.verified = plan_.verifies && !step.failure;
    return step;
  }

 private:
  bool OnGpu(size_t at) const {
    return context_.placement.kind == Placement::Kind::kGpu &&
           plan_.stages[at].spec.kind() == pb::CommandStage::RUN;
  }

  Template::Lookup LookupIn(std::string directory) const {
    return [this, directory = std::move(directory)](std::string_view name) {
      const auto parameter = std::ranges::find(config_, name, &Binding::name);
      if (parameter != config_.end()) return ToString(parameter->value);
      for (const pb::Binding& variable : context_.problem.variables()) {
        if (variable.name() == name) return ToString(FromProto(variable.value()));
      }
      if (name == kProblemName) return context_.problem.name();
      if (auto fact = FactOf(context_.placement.device_class, name)) return *fact;
      if (name == kToolchainName) return plan_.tools.root.string();
      return fmt::format("{}/{}", directory, kArtifactFile);
    };
  }

  // What the stages built stands for all that went into it unseen, such as system headers and a
  // compiler's parts. So there is no key before they have run, nor for their failure.
  std::string DigestProducts() const {
    const AsCandidate as_candidate;
    std::set<Path> products;
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator entry(directory_->path(), error), end;
         entry != end; entry.increment(error)) {
      if (entry->is_regular_file(error)) products.insert(entry->path());
    }
    for (const pb::File& file : context_.job.files())
      products.erase(directory_->path() / file.name());
    Digest digest;
    for (const Path& path : products) {
      digest.Add(path.lexically_relative(directory_->path()).native())
          .Add(DigestFile(path).value_or(""));
    }
    return digest.Hex();
  }

  // Runs a stage once and adds that to `step`. Returns its sample, in nanoseconds.
  StatusOr<double> Run(size_t at, Step& step, const std::stop_token& stop) {
    if (directory_ == nullptr) {
      ASSIGN_OR_RETURN(directory_, context_.directories.Take());
    }
    const Plan::Stage& stage = plan_.stages[at];
    Judge judge(stage.spec, stage.patterns);
    Launch launch = LaunchOf(at, directory_->path());
    if (!stage.patterns.empty()) launch.on_line = [&](std::string_view line) { judge.Read(line); };
    if (stage.patterns[Patterns::kStdout] != nullptr) {
      launch.on_stdout_line = [&](std::string_view line) { judge.ReadStdout(line); };
    }
    ASSIGN_OR_RETURN(const Exit exit, Execute(at, launch, stop));
    if (exit.kind == Exit::Kind::kNotStarted && !launch.pipe.empty()) {
      RETURN_IF_ERROR(BlameJob(at, launch.pipe[exit.command][0], exit));
    }
    RETURN_IF_ERROR(BlameToolchain(exit));
    latest_ = at;
    (OnGpu(at) || (tuning_ && at == plan_.timed) ? step.device : step.host) += exit.wall;
    step.failure = judge.Verdict(exit);
    if (step.failure) RETURN_IF_ERROR(Fail(at, step, stop));
    return judge.metric_ns().value_or(static_cast<double>(exit.wall.count()));
  }

  Launch LaunchOf(size_t at, const Path& directory) const {
    const Plan::Stage& stage = plan_.stages[at];
    const Template::Lookup lookup = LookupIn(directory);
    return {.pipe = stage.Expand(lookup),
            .environment = Changed(plan_.EnvironmentFor(directory, lookup), context_.card),
            .directory = directory,
            .timeout = Duration(stage.spec.timeout_ns()),
            .memory_cap = stage.spec.memory_cap()};
  }

  // Leaves the launch's pipe as it was run, or empty if its directory is gone.
  StatusOr<Exit> Execute(size_t at, Launch& launch, const std::stop_token& stop) {
    const Plan::Stage& stage = plan_.stages[at];
    const Path& directory = launch.directory;
    for (Argv& command : launch.pipe) {
      if (!command[0].starts_with(directory.native()))
        RETURN_IF_ERROR(context_.programs.Check(command[0]));
      command = plan_.tools.Wrapped(std::move(command));
    }
    Fd output;
    if (!stage.spec.stdout_file().empty()) {
      const AsCandidate as_candidate;
      const Path file = directory / stage.spec.stdout_file();
      RemoveTree(file);
      StatusOr<Fd> opened = OpenFile(file, O_WRONLY | O_CREAT | O_EXCL);
      // An earlier stage has removed the directory.
      if (absl::IsNotFound(opened.status())) {
        launch.pipe.clear();
        return Exit{.kind = Exit::Kind::kNotStarted, .error = ENOENT};
      }
      ASSIGN_OR_RETURN(output, std::move(opened));
      launch.stdout_fd = output.get();
    }
    ASSIGN_OR_RETURN(Exit exit, context_.launcher.Run(launch, stop));
    RETURN_IF_ERROR(context_.programs.CheckDependencies());
    return exit;
  }

  // What the loader cannot start is the toolchain's fault, unless this case built it.
  Status BlameToolchain(const Exit& exit) const {
    if (plan_.tools.digest.empty()) return OkStatus();
    const std::optional<std::string> complaint = LoaderComplaint(exit);
    if (!complaint || complaint->starts_with(directory_->path().native()) ||
        !IsOutside(complaint->substr(0, complaint->find(": ")))) {
      return OkStatus();
    }
    return Broken("the toolchain does not work here: {}", plan_.tools.Abstract(*complaint));
  }

  // A program that cannot start is the job's error, unless this case made or spoilt it.
  Status BlameJob(size_t at, const std::string& program, const Exit& exit) const {
    if (exit.error == E2BIG) return OkStatus();
    if (latest_) {
      const std::optional<std::vector<Path>> leavings = directory_->Leavings();
      const std::string name = Path(program).lexically_normal();
      const bool shipped = std::ranges::count(context_.job.files(), name, &pb::File::name) > 0;
      const bool intact = leavings && shipped && std::ranges::count(*leavings, Path(name)) == 0;
      if (!intact && !(leavings && context_.programs.Has(program))) return OkStatus();
    }
    const char* remedy =
        exit.error == EACCES
            ? "make it executable with chmod +x"
            : "it must be in command.files or on this machine, and a script needs a "
              "#! line that names an installed interpreter and ends in LF, not CRLF";
    return BadInput("stage '{}': {} {}; {}{}", plan_.stages[at].spec.name(), Excerpt(program),
                    Describe(exit), remedy, exit.error == EACCES ? RightsAdvice() : "");
  }

  Status Fail(size_t at, Step& step, const std::stop_token& stop) {
    next_ = end_;
    const bool failing = step.failure->outcome() != pb::INAPPLICABLE;
    if (failing) {
      step.failure->set_on_card(OnGpu(at));
      step.failure->set_reproduce(
          Reproduce(context_.job, plan_, at, LookupIn(std::string(kNewDirectory))));
    }
    if (failing || plan_.work.always_ir()) RETURN_IF_ERROR(KeepArtifacts(at, step, stop));
    directory_.reset();
    return OkStatus();
  }

  // `at` is the stage at which the case ended.
  Status KeepArtifacts(size_t at, Step& step, const std::stop_token& stop) {
    if (plan_.work.artifact_cap() == 0) return OkStatus();
    RETURN_IF_ERROR(DumpIr(at, step.failure && step.failure->outcome() == pb::TIMEOUT, stop));
    const std::vector<Path> leavings = directory_->Leavings().value_or(std::vector<Path>());
    ASSIGN_OR_RETURN(step.artifacts,
                     CollectArtifacts(directory_->path(), leavings, plan_.work.artifact_cap()));
    return OkStatus();
  }

  // Runs the case again as far as its last MLIR tool, in a directory of its own so that what the
  // first run left stays as it is. Whatever happens there changes no outcome.
  Status DumpIr(size_t ended, bool timed_out, const std::stop_token& stop) {
    const std::optional<size_t> last = LastIrStage(plan_.work, ended + 1);
    if (!last) return OkStatus();
    const Path trees = directory_->path() / kIrFolder;
    if (const AsCandidate as_candidate; mkdir(trees.c_str(), 0700) != 0) return OkStatus();
    ASSIGN_OR_RETURN(const CaseDirectories::Handle fresh, context_.directories.Take());
    for (size_t at = 0; at <= *last; ++at) {
      const pb::CommandStage& stage = plan_.stages[at].spec;
      // The card is held only if the case ended on it.
      if (at < *last && OnGpu(at) && !OnGpu(ended)) break;
      Launch launch = LaunchOf(at, fresh->path());
      if (at == *last) launch.pipe.resize(*stage.ir().rbegin() + 1);
      // Dumping is slow, and a pass that is cut short would be taken for the one that hung.
      if (at < ended || !timed_out) launch.timeout = TimeToDump(stage);
      AddIrFlags(stage, at, trees, launch.pipe);
      RETURN_IF_ERROR(Execute(at, launch, stop).status());
    }
    return OkStatus();
  }

  const CaseContext context_;
  const Plan& plan_;
  const Bindings config_;
  const bool tuning_;
  const size_t end_;  // Of the stages that RunStage runs.
  size_t next_ = 0;
  std::optional<size_t> latest_;  // The stage that ran last.
  CaseDirectories::Handle directory_;
  std::optional<std::string> products_;  // Once the stages of a tune have all passed.
};

}  // namespace

std::unique_ptr<Trial> StartCase(const CaseContext& context, Bindings config) {
  return std::make_unique<CommandTrial>(context, std::move(config));
}

}  // namespace winnow::command
