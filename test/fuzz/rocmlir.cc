// The files and the output of rocMLIR's tools and scripts.
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>

#include "backends/rocmlir/bundle.h"
#include "backends/rocmlir/expansion.h"
#include "backends/rocmlir/perf/profile.h"
#include "backends/rocmlir/perf_config.h"
#include "backends/rocmlir/quick/sources.h"
#include "backends/rocmlir/quick/table_file.h"
#include "backends/rocmlir/reading.h"
#include "backends/rocmlir/reports/reports.h"
#include "backends/rocmlir/run_state.h"
#include "backends/rocmlir/tuning_db.h"
#include "reports/ir.h"
#include "test/fuzz/targets.h"

namespace winnow::fuzz {

using rocmlir::Dialect;
using rocmlir::Operation;
using rocmlir::Problem;

namespace {

const rocmlir::Target kMachine = {"gfx942:sramecc+:xnack-", 304, 8};
constexpr Dialect kNewest = {Dialect::Family::kTriton, true, true, true, true, true};

}  // namespace

bool ProblemLines(const std::string& input) {
  if (const StatusOr<Dialect> dialect = rocmlir::ParseDialect(input); dialect.ok()) {
    Expect(rocmlir::ParseDialect(ToString(*dialect)) == dialect, "a dialect reads back");
    return true;
  }
  const StatusOr<Problem> problem = Problem::Parse(input);
  if (!problem.ok()) return false;
  for (const Dialect& dialect : {Dialect(), kNewest}) {
    Expect(Problem::Parse(problem->Key(dialect)) == problem, "a key reads back");
    problem->CompilerKey(dialect);
    problem->GeneratorArguments(kMachine, dialect);
    problem->Columns(kMachine, dialect);
  }
  Expect(std::isfinite(problem->Flops()) && problem->Flops() >= 0, "flops are a count");
  return true;
}

bool ConfigsFiles(const std::string& input) {
  const auto listed = rocmlir::ExpandConfigs(input, "f", {rocmlir::OperationOf(input)});
  if (!listed.ok() || listed->empty()) return false;
  const rocmlir::ListedProblem& last = listed->back();
  Expect(rocmlir::NameOfKey(last.name()) == last.name(), "a problem's name is its own");
  return true;
}

bool TuningDbs(const std::string& input) {
  const StatusOr<rocmlir::TuningDb> db = rocmlir::ReadTuningDb(Saved("db.tsv", input));
  if (!db.ok()) return false;
  for (const rocmlir::DbRow& row : db->rows) {
    if (!row.IsFor(kMachine) || !Problem::Parse(row.key).ok()) continue;
    const auto again = rocmlir::ParseTuningDb(FormatRow(row), "again");
    Expect(again.ok() && again->rows.size() == 1 && again->rows[0].key == row.key,
           "a row reads back");
  }
  return !db->rows.empty();
}

bool DebugFiles(const std::string& input) {
  rocmlir::NearBest near_best({.no_split_k = input.size() % 2 == 0});
  if (!AddDebugFile(Saved("gemm.debug", input), near_best).ok()) return false;
  const auto lists = near_best.Lists();
  if (!lists.ok()) return false;
  rocmlir::TableFile table("");
  for (const rocmlir::QuickList& list : *lists) {
    if (!list.configs.empty()) table.Put(Operation::kGemm, list).IgnoreError();
  }
  return !lists->empty();
}

bool StateFiles(const std::string& input) {
  const rocmlir::RunState state(Saved("db.tsv.state", input), kMachine, "full");
  auto states = state.Read();
  if (!states.ok()) return false;
  (*states)["a.mlir"] = "crashed";
  Expect(state.Update({{"a.mlir", "crashed"}}).ok() && state.Read() == states,
         "an update keeps the other states");
  return true;
}

bool QuickTables(const std::string& input) {
  const rocmlir::QuickList list = {"gfx942", "f16", {"v3:64,64,8,32,32,4,1,1,2,1,1"}};
  rocmlir::TableFile table(input);
  if (!table.Put(Operation::kGemm, list).ok()) return false;
  Expect(table.text().find(list.configs[0]) != std::string::npos, "the list is in the table");
  return table.Alias("bf16", "f16").ok();
}

// The run before follows a form feed.
bool PerfCsvs(const std::string& input) {
  const std::vector<std::string> runs = absl::StrSplit(input, '\f');
  return rocmlir::ReportsOfFiles({Saved("gfx942_mlir_vs_hipblaslt_perf.csv", runs.front())},
                                 {Saved("old/gfx942_mlir_vs_hipblaslt_perf.csv", runs.back())})
      .ok();
}

bool ToolOutput(const std::string& input) {
  const std::optional<rocmlir::Reading> reading = rocmlir::ParseReading(input);
  if (reading) {
    const auto is_time = [](double ns) { return std::isfinite(ns) && ns >= 0; };
    Expect(std::ranges::all_of(reading->samples_ns, is_time), "samples are times");
    Expect(!rocmlir::UsesSplitK(rocmlir::WithoutSplitK(reading->config)), "split-K can be undone");
  }
  rocmlir::LibraryOutput output;
  output.Read(input);
  return reading || output.time_ns || rocmlir::KernelTimeNs(input) || rocmlir::BankConflicts(input);
}

// Each file is a line "== PATH" and its contents.
bool IrDumps(const std::string& input) {
  IrFiles files;
  for (const auto file : absl::StrSplit(input, "== ", absl::SkipEmpty())) {
    files.insert(
        std::pair<std::string, std::string>(absl::StrSplit(file, absl::MaxSplits('\n', 1))));
  }
  const std::vector<IrPass> passes = PassesIn(files);
  PassesText(passes);
  PassesJson(passes);
  if (passes.empty()) return false;
  return FirstDivergence(passes, std::span(passes).subspan(1)).has_value();
}

// The input is the manifest.
bool Bundles(const std::string& input) {
  pb::RocmlirBundle bundle;
  bundle.set_manifest(input);
  bundle.set_code("code");
  const pb::RocmlirBundle* const parts[] = {&bundle};
  const Path directory = Saved("bundle/manifest.json.z", "").parent_path();
  if (!rocmlir::WriteBundle(parts, directory).ok()) return false;
  Expect(rocmlir::ReadBundle(directory).value().code() == "code", "a bundle reads back");
  return true;
}

}  // namespace winnow::fuzz
