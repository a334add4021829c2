#include "db/bench.h"
#include "cli/commands.h"
#include "cli/contenders.h"
#include "cli/dbs.h"
#include "cli/job_file_command.h"
#include "cli/parts.h"
#include "cli/registry.h"
#include "proto/convert.h"

namespace winnow {
namespace {

class Bench : public JobFileCommand {
 public:
  void Declare(Flags& flags) override {
    DeclareFile(flags);
    flags.Optional("--db DB", db_,
                   "The tuned configs: NAME, NAME@VERSION, a file or a tune's id (default: the "
                   "latest version under the job's name)");
    flags.Optional("--quick-db DB", quick_db_, "The quick-tuned configs, if any");
    bench_flags_.Declare(flags);
    SubmitCommand::Declare(flags);
  }

 private:
  std::string_view suffix() const override { return "-bench"; }

  Status Read(Draft& draft) override {
    pb::Job& job = draft.job;
    RETURN_IF_ERROR(ReadFile(draft));
    own_ = {};
    RETURN_IF_ERROR(ReadBenchOf(part_, draft, own_));
    if (!db_.empty() || own_.db.empty()) {
      ASSIGN_OR_RETURN(own_.db, DbOf(job));
    }
    if (!quick_db_.empty()) own_.quick_db = quick_db_;

    pb::Bench bench;
    OwnFlags().SetGate(bench);
    bench.set_flops(own_.flops);
    ASSIGN_OR_RETURN(const Bindings untuned, UntunedConfig(draft));
    *AddContender(pb::Contender::UNTUNED, bench).mutable_config() = ToProto(untuned);
    AddContender(pb::Contender::TUNED, bench);
    if (!own_.quick_db.empty()) AddContender(pb::Contender::QUICK, bench);
    bench.mutable_contenders()->Add(own_.baselines.begin(), own_.baselines.end());

    problems_ = job.problems_size();
    const std::string series = part_ != nullptr
                                   ? bench_flags_.series(parts_.name) + "/" + part_->name
                                   : bench_flags_.series(job.name());
    if (part_ == nullptr) job.set_name(job.name() + "-bench");
    MakeBench(std::move(bench), series, job);
    return OkStatus();
  }

  Status Complete(Draft& draft, bool dry_run) override {
    pb::Job& job = draft.job;
    if (!dry_run) RETURN_IF_ERROR(session_.OpenToSubmit(slots_));
    ASSIGN_OR_RETURN(pb::Bench bench, ParseBench(job));
    bench.set_narrowed(job.problems_size() < problems_);
    WantedRows wanted{
        .subject = bench.subject(), .options = job.options(), .some_omitted = own_.some_omitted};
    wanted.problems.assign(job.problems().begin(), job.problems().end());
    for (pb::Contender& contender : *bench.mutable_contenders()) {
      const bool quick = contender.role() == pb::Contender::QUICK;
      if (!quick && contender.role() != pb::Contender::TUNED) continue;
      RETURN_IF_ERROR(
          OwnFlags().LoadRows(session_, quick ? own_.quick_db : own_.db, wanted, bench, contender));
    }
    job.set_work(bench.SerializeAsString());
    return OkStatus();
  }

  StatusOr<ExitStatus> ConductParts(std::vector<Draft> drafts) override {
    RETURN_IF_ERROR(CheckDetached());
    if (dry_run_) return DescribeParts(drafts);
    ASSIGN_OR_RETURN(const auto submissions, StageParts(std::move(drafts)));
    std::vector<Conclusion> conclusions;
    conclusions.reserve(submissions.size());
    for (const pb::Submission& one : submissions) {
      conclusions.push_back(conclusion_.Tagged(one.job().name().substr(title_.size() + 1)));
      RETURN_IF_ERROR(conclusions.back().Prepare(one.job()));
    }
    for (const Conclusion& conclusion : conclusions) conclusion.RemoveOldReports();
    return RunParts(session_, title_, submissions, {}, conclusions);
  }

  // Where `tune --publish` would have put the winners of the job or the part.
  StatusOr<std::string> DbOf(const pb::Job& job) const {
    if (part_ == nullptr) return db_.empty() ? job.name() + "@latest" : db_;
    std::string db = db_.empty() ? parts_.name + "@latest" : db_;
    if (part_->db_suffix.empty()) return db;
    const size_t version = std::min(db.find('@'), db.size());
    if (PlaceOf(db) == DbPlace::kFile || (version < db.size() && !db.ends_with("@latest"))) {
      return BadInput(
          "--db {} cannot hold the rows of a part with a db_suffix; give a published DB's name "
          "alone, or leave the part out with --part",
          db);
    }
    return db.substr(0, version) + part_->db_suffix + "@latest";
  }

  BenchFlags OwnFlags() const {
    BenchFlags flags = bench_flags_;
    flags.Default(own_.max_age, own_.threshold_percent);
    return flags;
  }

  std::string db_;
  std::string quick_db_;
  BenchFlags bench_flags_;
  BenchFile own_;     // Of the job or part that is being read.
  int problems_ = 0;  // Before --problem.
};

}  // namespace

std::unique_ptr<Command> BenchCommand() { return std::make_unique<Bench>(); }

}  // namespace winnow
