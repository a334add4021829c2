// rocMLIR's perfRunner.py, as a bench.
#include <fmt/format.h>

#include "backends/rocmlir/build_directory.h"
#include "backends/rocmlir/job.h"
#include "backends/rocmlir/job_work.h"
#include "backends/rocmlir/perf/fusion.h"
#include "backends/rocmlir/perf/perf_csv.h"
#include "backends/rocmlir/perf/perf_job.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/contenders.h"
#include "cli/submit.h"
#include "db/bench.h"
#include "db/needs.h"
#include "proto/convert.h"

namespace winnow {
namespace {

using namespace rocmlir;

class PerfRunner : public Submitting {
 public:
  void Declare(Flags& flags) override {
    flags.Words("CONFIG", config_, "One problem, after --");
    flags.Choice("--op,--operation OP", operation_, OperationNames(/*with_fusion=*/true),
                 "The operation (default: conv)");
    flags.Switch("--batch-all,--batch_all", all_,
                 "Time untuned, tuned, quick-tuned and the library");
    flags.Switch("-b,--batch-mlir,--batch_mlir", mlir_,
                 "Time rocMLIR alone: tuned, if a DB is given");
    flags.Switch("--batch-external,--batch_external", batch_external_, "Time the library alone");
    flags.Switch("--external", external_, "Time the library on one problem");
    flags.Switch("--tuning", tuning_, "Gone: `winnow tuning-runner` tunes");
    flags.Optional("-c,--configs-file,--configs_file FILE", configs_file_,
                   "The problems (default: rocMLIR's tier 1)");
    flags.Optional("-t,--tuning-db,--tuning_db DB", db_,
                   "A file, or a published NAME or NAME@VERSION");
    flags.Optional("--qt,--quick-tuning-db,--quick_tuning_db DB", quick_db_,
                   "The same, of the quick space");
    flags.Optional("-o FILE", output_,
                   "For a run that compares nothing (default: CHIP_perf.MMDDYY)");
    flags.Optional("--test-dir,--test_dir DIR", test_dir_, "The tests of --op fusion");
    flags.Optional("--mlir-build-dir DIR", build_dir_, "The build that has bin/rocmlir-gen");
    flags.Optional("--rocmlir-gen-flags,--rocmlir_gen_flags TEXT", generator_flags_,
                   "More flags for rocmlir-gen");
    flags.Choice("--external-gemm-library NAME", gemm_library_, {kHipblaslt, kCk},
                 "The library for gemm (default: hipBLASLt)");
    flags.Words("--data-type TYPE", expansion_.data_types,
                "For a gemm that names none (default: f32 f16 i8)", DataTypeChoices());
    flags.Words("--scale-type TYPE", expansion_.scale_types, "For a scaled gemm that names none",
                ScaleTypeChoices());
    flags.Switch("--use-rocprof", use_rocprof_,
                 "Time with rocprofv3 even if all that is timed is tuned");
    flags.Switch("--flush-last-level-cache", flush_, "For the tuning driver");
    flags.Switch("--gate", gate_, "Exit with 1 if rocMLIR has become slower, or fails");
    bench_flags_.Declare(flags);
    Submitting::Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    RETURN_IF_ERROR(ChooseMode());
    Draft draft;
    pb::Job& job = draft.job;
    RETURN_IF_ERROR(SetOptions(*job.mutable_options()));
    RETURN_IF_ERROR(fusion() ? AddTests(draft) : AddProblems(job));
    if (!detach_) RETURN_IF_ERROR(CheckWritable(output_.empty() ? "perf.csv" : output_));
    job.set_name(Series());
    RETURN_IF_ERROR(SetPerfWork({}, job));

    pb::Bench bench;
    bench_flags_.SetGate(bench);
    bench.set_flops(kFlops);
    bench.set_narrowed(!config_.empty());
    if (!dry_run_) RETURN_IF_ERROR(session_.OpenToSubmit(slots_));
    RETURN_IF_ERROR(AddContenders(job, bench));
    job.set_work(Work(bench).SerializeAsString());
    MakeBench(std::move(bench), bench_flags_.series(Series()), job);
    ApplyName(job);
    if (dry_run_) {
      RETURN_IF_ERROR(DescribeSize(draft));
      return ExitStatus::kSuccess;
    }
    ASSIGN_OR_RETURN(const auto view, Submit(std::move(draft)));
    return view ? Conclude(*view) : ExitStatus::kSuccess;
  }

 private:
  bool fusion() const { return operation_ == "fusion"; }
  bool library_only() const { return external_ || batch_external_; }
  std::string library() const { return operation_ == "conv" ? kMiopen : gemm_library_; }

  Status ChooseMode() {
    if (tuning_)
      return BadInput(
          "--tuning had MIOpen tune solvers that it no longer has; use `winnow tuning-runner`");
    const int modes = std::ranges::count(std::array{all_, mlir_, batch_external_, external_}, true);
    if (modes > 1)
      return BadInput(
          "give only one of --batch-all, --batch-mlir, --batch-external and --external");
    if (modes == 0 && operation_ == "conv" && configs_file_.empty() && config_.empty()) all_ = true;
    if ((all_ || library_only()) && operation_ != "conv" && operation_ != "gemm") {
      return BadInput("{} has no baseline; time rocMLIR alone, with -b", operation_);
    }
    if (external_ && config_.empty()) return BadInput("--external takes one problem, after --");
    if (!config_.empty() && (fusion() || !configs_file_.empty())) {
      return BadInput("give either a problem after --, or a list of them");
    }
    if (!quick_db_.empty() && !all_)
      return BadInput("only --batch-all times a quick-tuning DB; give it as -t");
    if (!output_.empty() && (all_ || fusion()))
      Say("-o is not used: this run's files have fixed names");
    return OkStatus();
  }

  // Runs that time the same things are each other's history.
  std::string Series() const {
    if (fusion()) return "perf-fusion-" + (Path(test_dir_) / "").parent_path().filename().string();
    if (all_ || library_only())
      return fmt::format("perf-{}-{}{}", operation_, all_ ? "vs-" : "", library());
    return "perf-" + operation_;
  }

  Status AddProblems(pb::Job& job) {
    ASSIGN_OR_RETURN(expansion_.operation, ParseOperation(operation_));
    if (!config_.empty()) {
      ASSIGN_OR_RETURN(Problem problem, Problem::Parse(expansion_.operation,
                                                       fmt::to_string(fmt::join(config_, " "))));
      *job.add_problems() = ToJobProblem({.problem = std::move(problem)});
      return OkStatus();
    }
    for (const char* root : {".", ".."}) {
      const Path usual =
          fmt::format("{}/mlir/utils/performance/configs/tier1-{}-configs", root, operation_);
      if (std::error_code ignored; configs_file_.empty() && exists(usual, ignored))
        configs_file_ = usual;
    }
    if (configs_file_.empty())
      return BadInput("name a list of problems with -c, or give one after --");
    ASSIGN_OR_RETURN(const std::string text, ReadConfigsFile(configs_file_));
    ASSIGN_OR_RETURN(const std::vector<ListedProblem> listed,
                     ExpandConfigs(text, configs_file_, expansion_));
    for (const ListedProblem& one : listed) *job.add_problems() = ToJobProblem(one);
    return listed.empty() ? BadInput("{} lists no problem", configs_file_) : OkStatus();
  }

  Status AddTests(Draft& draft) const {
    ASSIGN_OR_RETURN(const std::vector<std::string> warnings,
                     AddFusionTests(build_dir_, test_dir_, draft));
    for (const std::string& warning : warnings) Say("WARNING: " + warning);
    return OkStatus();
  }

  Status AddContenders(const pb::Job& job, pb::Bench& bench) {
    const auto add_untuned = [&] {
      *AddContender(pb::Contender::UNTUNED, bench).mutable_config() =
          ToProto(Bindings{{kPerfConfig, std::string()}});
    };
    if (all_) add_untuned();
    if (!library_only()) {
      if (db_.empty()) bench.add_notes("UNTUNED: no tuning DB was given");
      RETURN_IF_ERROR(AddTuned(pb::Contender::TUNED, db_, job, bench));
      RETURN_IF_ERROR(AddTuned(pb::Contender::QUICK, quick_db_, job, bench));
      if (bench.contenders().empty()) add_untuned();
    }
    if (all_ || library_only()) {
      pb::Contender& baseline = AddContender(pb::Contender::BASELINE, bench);
      baseline.set_name(library());
      *baseline.mutable_config() = ToProto(Bindings{{kLibrary, library()}});
    }
    if (fusion()) AddFusedContender(bench);
    return OkStatus();
  }

  // A DB that is missing, where that is allowed, adds no contender.
  Status AddTuned(pb::Contender::Role role, const std::string& db, const pb::Job& job,
                  pb::Bench& bench) {
    if (db.empty()) return OkStatus();
    ASSIGN_OR_RETURN(const std::vector<std::string> names, BareNames(job));
    pb::Contender& contender = AddContender(role, bench);
    RETURN_IF_ERROR(bench_flags_.LoadRows(
        session_, db, {job, job.options(), ProblemsNamed(names), /*some_omitted=*/true}, bench,
        contender));
    if (contender.db().rows().empty()) {
      bench.mutable_contenders()->RemoveLast();
    } else if (fusion()) {
      ASSIGN_OR_RETURN(*contender.mutable_db(), RowsForTests(contender.db(), job));
    }
    return OkStatus();
  }

  pb::RocmlirPerf Work(const pb::Bench& bench) const {
    pb::RocmlirPerf work;
    work.set_layout(fusion() ? pb::RocmlirPerf::FUSION
                    : all_   ? pb::RocmlirPerf::COMPARISON
                             : pb::RocmlirPerf::SINGLE);
    work.set_by_tuning_driver(!use_rocprof_ && bench.contenders_size() == 1 &&
                              bench.contenders(0).has_db());
    if (flush_ && !work.by_tuning_driver()) {
      Say("--flush-last-level-cache is not used: what is compared with untuned or fused code is "
          "timed by rocprofv3");
    }
    pb::Rocmlir& tools = *work.mutable_tools();
    tools.set_flush_last_level_cache(flush_ && work.by_tuning_driver());
    tools.set_verification(pb::Rocmlir::NONE);
    // A cluster's workers may each find their own.
    if (!build_dir_.empty()) {
      tools.set_build_dir(absolute(Path(build_dir_)));
    } else if (!dry_run_ && session_.embedded()) {
      tools.set_build_dir(FindBuildDirectory("").value_or(""));
    }
    AddGeneratorFlags(generator_flags_, tools);
    return work;
  }

  StatusOr<ExitStatus> Conclude(const JobView& view) const {
    ASSIGN_OR_RETURN(const ExitStatus status, Conclusion().Draw(view, session_.json()));
    ASSIGN_OR_RETURN(const std::vector<PerfCsv> files,
                     PerfCsvs(view.job(), view.status(), output_));
    for (const PerfCsv& file : files) {
      RETURN_IF_ERROR(WriteOutput(file.name, [&](const Sink& sink) { return sink(file.text); }));
      Say("wrote " + file.name);
    }
    return gate_ ? status : ExitStatus::kSuccess;
  }

  std::vector<std::string> config_;
  std::string operation_ = "conv";
  bool all_ = false;
  bool mlir_ = false;
  bool batch_external_ = false;
  bool external_ = false;
  bool tuning_ = false;
  std::string configs_file_;
  std::string db_;
  std::string quick_db_;
  std::string output_;
  std::string test_dir_ = "../mlir/test/fusion/resnet50-e2e";
  std::string build_dir_;
  std::string generator_flags_;
  std::string gemm_library_ = kHipblaslt;
  Expansion expansion_;
  bool use_rocprof_ = false;
  bool flush_ = false;
  bool gate_ = false;
  BenchFlags bench_flags_;
};

}  // namespace

std::unique_ptr<Command> PerfRunnerCommand() { return std::make_unique<PerfRunner>(); }

}  // namespace winnow
