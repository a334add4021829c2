#include "backends/rocmlir/read.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <limits>

#include "backends/rocmlir/job.h"
#include "backends/rocmlir/job_work.h"
#include "backends/rocmlir/mlir_inputs.h"
#include "core/suggestion.h"
#include "reports/escape.h"

namespace winnow::rocmlir {
namespace {

using namespace std::chrono_literals;

Status GetChoice(const Section& table, std::string_view key,
                 const std::vector<std::string>& choices, std::string& out) {
  if (!table.Has(key)) return OkStatus();
  RETURN_IF_ERROR(table.Get(key, out));
  absl::AsciiStrToLower(&out);
  if (std::ranges::count(choices, out) > 0) return OkStatus();
  return table.Error(key, "'{}' is unknown; {}", out, Suggestion(out, choices));
}

// A time as a count of `unit`, rounded up; 0 if it is absent.
StatusOr<uint32_t> GetCount(const Section& table, std::string_view key, Duration unit) {
  Duration time{0};
  RETURN_IF_ERROR(table.Get(key, time));
  if (time > 24h) return table.Error(key, "it may be at most 24h");
  return (time + unit - Duration(1)) / unit;
}

Status ReadTiming(const Section& table, pb::Rocmlir& work) {
  ASSIGN_OR_RETURN(const uint32_t rep, GetCount(table, "rep", 1ms));
  ASSIGN_OR_RETURN(const uint32_t warmup, GetCount(table, "warmup", 1ms));
  ASSIGN_OR_RETURN(const uint32_t compile, GetCount(table, "compile_timeout", 1s));
  ASSIGN_OR_RETURN(const uint32_t run, GetCount(table, "gpu_run_timeout", 1s));
  ASSIGN_OR_RETURN(const uint32_t verify, GetCount(table, "verify_timeout", 1s));
  work.set_rep_ms(rep);
  if (table.Has("warmup")) work.set_warmup_ms(warmup);
  work.set_compile_timeout_s(compile);
  work.set_gpu_run_timeout_s(run);
  work.set_verify_timeout_s(verify);
  bool wait = false;
  bool flush = false;
  int64_t cpus = 0;
  RETURN_IF_ERROR(table.Get("wait_for_compiles", wait));
  RETURN_IF_ERROR(table.Get("flush_last_level_cache", flush));
  RETURN_IF_ERROR(table.Get("num_cpus", cpus));
  if (cpus < 0 || cpus > 65536) return table.Error("num_cpus", "it must be from 0 to 65536");
  work.set_wait_for_compiles(wait);
  work.set_flush_last_level_cache(flush);
  work.set_num_cpus(cpus);
  return OkStatus();
}

Status ReadThoroughness(const Section& table, pb::Rocmlir& work, pb::Options& options) {
  std::string reference;
  RETURN_IF_ERROR(GetChoice(table, "verify", {"none", "cpu", "gpu"}, reference));
  work.set_verification(VerificationNamed(reference));
  bool quick_tune_data = false;
  bool all = false;
  Duration limit{0};
  RETURN_IF_ERROR(table.Get("quick_tune_data", quick_tune_data));
  RETURN_IF_ERROR(table.Get("verify_all", all));
  RETURN_IF_ERROR(table.Get("timeout", limit));
  if (all && reference == "none") return table.Error("verify_all", "verify is \"none\"");
  if (quick_tune_data) options.set_verified_within(kQuickTuneMargin);
  if (all) options.set_verified_within(std::numeric_limits<double>::infinity());
  options.set_problem_limit_ns(limit.count());
  return OkStatus();
}

StatusOr<pb::Rocmlir> ReadWork(const Section& table, pb::Options& options) {
  pb::Rocmlir work;
  work.set_space("full");
  RETURN_IF_ERROR(GetChoice(table, "space", SpaceChoices(), *work.mutable_space()));
  RETURN_IF_ERROR(GetChoice(table, "lfbo_effort", {"quick", "full"}, *work.mutable_lfbo_effort()));
  RETURN_IF_ERROR(table.Get("dialect", *work.mutable_dialect()));
  if (table.Has("dialect")) {
    RETURN_IF_ERROR(At(table.Place("dialect"), ParseDialect(work.dialect()).status()));
  }
  RETURN_IF_ERROR(table.Get("build_dir", *work.mutable_build_dir()));
  if (!work.build_dir().empty() && !work.build_dir().starts_with(kToolchainPlaceholder)) {
    work.set_build_dir((table.directory() / work.build_dir()).lexically_normal());
    work.set_commit(CommitOf(work.build_dir()));
  }
  RETURN_IF_ERROR(table.Get("commit", *work.mutable_commit()));
  if (!IsPrintable(work.commit())) return table.Error("commit", "it must be one line of text");
  std::vector<std::string> flags;
  RETURN_IF_ERROR(table.Get("generator_flags", flags));
  for (const std::string& item : flags) AddGeneratorFlags(item, work);
  RETURN_IF_ERROR(ReadTiming(table, work));
  RETURN_IF_ERROR(ReadThoroughness(table, work, options));
  return work;
}

// Gathers the table's problems into the draft, each once.
class ProblemReader {
 public:
  ProblemReader(const Section& table, const pb::Rocmlir& work, Draft& draft)
      : table_(table), work_(work), draft_(draft) {}

  Status Read() {
    RETURN_IF_ERROR(table_.Get("data_types", expansion_.data_types));
    RETURN_IF_ERROR(table_.Get("scale_types", expansion_.scale_types));
    RETURN_IF_ERROR(At(table_.Place(table_.Has("data_types") ? "data_types" : "scale_types"),
                       ExpandConfigs("", "", expansion_).status()));
    if (table_.Has("configs_file") || table_.Has("configs")) {
      std::string name;
      RETURN_IF_ERROR(table_.Require("op", name));
      const StatusOr<Operation> operation = ParseOperation(name);
      RETURN_IF_ERROR(At(table_.Place("op"), operation.status()));
      expansion_.operation = *operation;
    }
    RETURN_IF_ERROR(ReadEach("configs_file", &ProblemReader::AddFile));
    RETURN_IF_ERROR(ReadEach("configs", &ProblemReader::AddLine));
    RETURN_IF_ERROR(ReadEach("modules", &ProblemReader::AddMlir));
    RETURN_IF_ERROR(ReadEach("test_dir", &ProblemReader::AddTests));
    if (problems_.list().empty() || problems_.list().size() > kMostProblems) {
      return table_.Error("",
                          "list from 1 to {} problems, in configs_file, configs, modules or "
                          "test_dir",
                          kMostProblems);
    }
    draft_.job.clear_problems();
    for (const ListedProblem& listed : problems_.list()) {
      *draft_.job.add_problems() = ToJobProblem(listed);
    }
    return OkStatus();
  }

 private:
  Status ReadEach(std::string_view key, Status (ProblemReader::*add)(const std::string&)) {
    std::vector<std::string> items;
    RETURN_IF_ERROR(table_.Get(key, items));
    for (size_t i = 0; i < items.size(); ++i) {
      const Status status = (this->*add)(items[i]);
      if (!status.ok()) return At(table_.Place(key, static_cast<int>(i)), status);
    }
    return OkStatus();
  }

  Status AddText(std::string_view text, std::string_view source, Operation operation) {
    Expansion expansion = expansion_;
    expansion.operation = operation;
    ASSIGN_OR_RETURN(std::vector<ListedProblem> problems, ExpandConfigs(text, source, expansion));
    for (ListedProblem& listed : problems) problems_.Add(std::move(listed));
    return OkStatus();
  }

  Status AddFile(const std::string& name) {
    ASSIGN_OR_RETURN(const std::string text, ReadConfigsFile(table_.directory() / name));
    return AddText(text, name, expansion_.operation);
  }

  Status AddLine(const std::string& line) { return AddText(line, "", expansion_.operation); }

  Status AddMlir(const std::string& name) {
    RETURN_IF_ERROR(OpenTools());
    ASSIGN_OR_RETURN(ListedProblem listed,
                     AddModule(*tools_, name, table_.directory() / name, draft_));
    problems_.Add(std::move(listed));
    return OkStatus();
  }

  Status AddTests(const std::string& name) {
    RETURN_IF_ERROR(OpenTools());
    ASSIGN_OR_RETURN(const std::string chip, ChipToLowerFor(draft_.job.options()));
    ASSIGN_OR_RETURN(const FusionTests found,
                     ReadFusionTests(*tools_, table_.directory() / name, chip));
    for (const FusionTest& test : found.tests) {
      RETURN_IF_ERROR(AddText(test.key, test.file.string(), OperationOf(test.key)));
    }
    return OkStatus();
  }

  Status OpenTools() {
    if (tools_) return OkStatus();
    Tools tools;
    tools.root = draft_.tools;
    ASSIGN_OR_RETURN(tools_, Installation::Open(work_.build_dir(), tools, work_.dialect()));
    return OkStatus();
  }

  const Section& table_;
  const pb::Rocmlir& work_;
  Draft& draft_;
  Expansion expansion_;
  std::optional<Installation> tools_;
  ProblemList problems_;
};

Status CheckRestOfJob(const Section& table, const pb::Job& job) {
  if (job.kind() != pb::Job::TUNE) return table.Error("", "this is a job for `winnow tune`");
  if (job.problems_size() > 1 || !job.problems(0).variables().empty()) {
    return table.Error("", "its problems come from configs_file or configs; remove `problems`");
  }
  for (const pb::Parameter& parameter : job.space().parameters()) {
    if (parameter.name() == kPerfConfig) continue;
    return table.Error("", "the only parameter that it can have is {}; remove '{}'", kPerfConfig,
                       parameter.name());
  }
  return OkStatus();
}

}  // namespace

Status ReadRocmlirTable(Section& table, Draft& draft) {
  RETURN_IF_ERROR(table.Allow({"op",
                               "configs_file",
                               "configs",
                               "modules",
                               "test_dir",
                               "data_types",
                               "scale_types",
                               "space",
                               "lfbo_effort",
                               "build_dir",
                               "dialect",
                               "commit",
                               "generator_flags",
                               "verify",
                               "verify_all",
                               "quick_tune_data",
                               "timeout",
                               "rep",
                               "warmup",
                               "compile_timeout",
                               "gpu_run_timeout",
                               "verify_timeout",
                               "wait_for_compiles",
                               "flush_last_level_cache",
                               "num_cpus"}));
  RETURN_IF_ERROR(CheckRestOfJob(table, draft.job));
  ASSIGN_OR_RETURN(const pb::Rocmlir work, ReadWork(table, *draft.job.mutable_options()));
  SetWork(work, draft.job);
  return ProblemReader(table, work, draft).Read();
}

}  // namespace winnow::rocmlir
