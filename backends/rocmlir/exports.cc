#include "backends/rocmlir/exports.h"

#include <unordered_map>

#include "backends/rocmlir/debug_file.h"
#include "backends/rocmlir/job.h"
#include "backends/rocmlir/job_work.h"
#include "reports/escape.h"
#include "reports/standing.h"

namespace winnow::rocmlir {
namespace {

// Refuses a second problem under one of the consumer's keys.
class Keys {
 public:
  Keys(const JobView& view, const char* consumer) : view_(view), consumer_(consumer) {}

  Status Claim(const std::string& key, const pb::Contest& contest) {
    const std::string& name = view_.job().problems(contest.problem()).name();
    const auto [owner, fresh] = owners_.try_emplace(key, &name);
    if (fresh) return OkStatus();
    return BadInput(
        "{} would look up both '{}' and '{}' as '{}', and find one config for the two; tune only "
        "one of them, or choose with --problem",
        consumer_, Printable(*owner->second), Printable(name), Printable(key));
  }

 private:
  const JobView& view_;
  const char* consumer_;
  std::unordered_map<std::string, const std::string*> owners_;
};

// The whole text is made first, so that a refusal leaves no part of it in a pipe.
Status WriteDb(const JobView& view, const Sink& sink) {
  ASSIGN_OR_RETURN(const Results results, Results::Of(view));
  Keys keys(view, "perfRunner.py");
  std::string text;
  std::string flags;
  for (const pb::Contest& contest : view.status().contests()) {
    if (WinnerOf(contest) == nullptr) continue;
    ASSIGN_OR_RETURN(const DbRow row, results.RowOf(contest));
    RETURN_IF_ERROR(keys.Claim(row.key, contest));
    if (text.empty() || flags != row.generator_flags) text += FormatHeader(row.generator_flags);
    flags = row.generator_flags;
    text += FormatRow(row);
  }
  return sink(text.empty() ? kTuningDbHeader : text);
}

template <bool kWithChiplets>
Status WriteMigraphx(const JobView& view, const Sink& sink) {
  ASSIGN_OR_RETURN(const Results results, Results::Of(view));
  Keys keys(view, "MIGraphX");
  std::string text;
  for (const pb::Contest& contest : view.status().contests()) {
    if (WinnerOf(contest) == nullptr) continue;
    ASSIGN_OR_RETURN(const DbRow row, results.RowOf(contest));
    if (row.compute_units == 0) {
      return BadInput(
          "MIGraphX looks rows up by CU count, and that of '{}' has none; tune it again",
          Printable(row.key));
    }
    pb::RocmlirFacts facts;
    if (!facts.ParseFromString(contest.listing().facts()) || facts.compiler_key().empty()) {
      ASSIGN_OR_RETURN(const Results::Subject subject, results.SubjectOf(contest));
      facts.set_compiler_key(subject.problem.CompilerKey(subject.dialect));
    }
    RETURN_IF_ERROR(keys.Claim(facts.compiler_key(), contest));
    text += fmt::format("{}\t{}\t", row.arch, row.compute_units);
    if (kWithChiplets) text += fmt::format("{}\t", row.chiplets);
    text += fmt::format("{}\t{}\n", facts.compiler_key(), row.perf_config);
  }
  return sink(text);
}

template <bool kWithSamples>
Status WriteDebug(const JobView& view, const Sink& sink) {
  if (kWithSamples && !view.job().options().full_measurements()) {
    return BadInput("the job kept no samples; tune with --measurements full, or use rocmlir-debug");
  }
  if (view.job().options().verified_within() < kQuickTuneMargin - 1e-6) {
    return BadInput(
        "a .debug file feeds quick lists, so its near-best configs must have been timed in full "
        "and "
        "verified; export a job that has quick_tune_data = true, or --debug-quick-tune-data");
  }
  ASSIGN_OR_RETURN(const Results results, Results::Of(view));
  std::vector<std::string> names;
  for (const pb::Problem& problem : view.job().problems()) names.push_back(problem.name());
  const DebugExtras extras = {kWithSamples, DifferOnlyInGroups(names)};
  std::string header;
  for (const pb::Contest& contest : view.status().contests()) {
    if (WinnerOf(contest) == nullptr) continue;
    ASSIGN_OR_RETURN(const Results::Subject subject, results.SubjectOf(contest));
    const std::string own = DebugHeader(subject.problem, subject.dialect, extras);
    if (!header.empty() && own != header) {
      return BadInput("a .debug file holds one operation, and the job has several");
    }
    header = own;
  }
  RETURN_IF_ERROR(sink(header));
  for (const pb::Contest& contest : view.status().contests()) {
    if (WinnerOf(contest) == nullptr) continue;
    RETURN_IF_ERROR(WriteDebugRows(results, contest, extras, sink));
  }
  return OkStatus();
}

constexpr ExportFormat Format(std::string_view name, std::string_view description,
                              std::string_view endings,
                              Status (*write)(const JobView&, const Sink&)) {
  return {name,  description, endings, pb::Job::TUNE, ExportFormat::kOneDeviceClass,
          write, kBackend};
}

constexpr ExportFormat kFormats[] = {
    Format("rocmlir", "rocMLIR's tuning DB", ".tsv", WriteDb),
    Format("rocmlir-debug", "every candidate, for quick-tuning-gen", ".debug", WriteDebug<false>),
    Format("rocmlir-samples", "the same with every sample", ".samples.debug", WriteDebug<true>),
    Format("migraphx", "the DB for MIGRAPHX_MLIR_TUNING_DB", ".migraphx.tsv", WriteMigraphx<false>),
    Format("migraphx-chiplets", "the same with a column for chiplets", "", WriteMigraphx<true>),
};

}  // namespace

std::span<const ExportFormat> ExportFormats() { return kFormats; }

}  // namespace winnow::rocmlir
