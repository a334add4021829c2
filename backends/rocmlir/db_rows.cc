#include "backends/rocmlir/db_rows.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>

#include <algorithm>
#include <map>

#include "backends/rocmlir/job.h"
#include "backends/rocmlir/job_work.h"
#include "backends/rocmlir/rocmlir.pb.h"
#include "backends/rocmlir/tuning_db.h"
#include "core/arch.h"
#include "core/statistics.h"
#include "proto/convert.h"

namespace winnow::rocmlir {
namespace {

// One in which the problem has this key, so that it is written back as it was read. Rows of one
// file mostly share theirs, so `likely` is tried first.
Dialect DialectOfKey(const Problem& problem, const std::string& key, const Dialect& likely) {
  if (problem.Key(likely) == key) return likely;
  for (int flags = 0; flags < 16; ++flags) {
    const Dialect dialect{.gemm_trans_o = (flags & 1) != 0,
                          .trans_bias = (flags & 2) == 0,
                          .sliding_window = (flags & 4) != 0,
                          .split_k_key = (flags & 8) != 0};
    if (problem.Key(dialect) == key) return dialect;
  }
  return likely;
}

pb::DbSource SourceOf(const DbRow& row, const Dialect& dialect) {
  pb::DbSource source;
  source.set_backend(kBackend);
  source.set_subject(kBackend);
  pb::Rocmlir work;
  work.set_space(row.space);
  work.set_commit(row.commit);
  AddGeneratorFlags(row.generator_flags, work);
  source.set_work(work.SerializeAsString());
  if (row.commit != "unknown") source.set_toolchain(row.commit);
  const StatusOr<Arch> arch = ParseArch(row.arch);
  source.mutable_device_class()->set_arch(arch.ok() ? arch->name : row.arch);
  source.mutable_device_class()->set_compute_units(row.compute_units);
  source.mutable_device_class()->set_chiplets(row.chiplets);
  source.set_method("imported" + DialectMark(dialect));
  return source;
}

std::string FactsOf(const DbRow& row) {
  pb::RocmlirFacts facts;
  pb::RocmlirFacts::Imported& imported = *facts.mutable_imported();
  if (row.tflops) imported.set_tflops(*row.tflops);
  imported.set_timestamp(row.timestamp);
  imported.set_seconds(row.seconds);
  return facts.SerializeAsString();
}

// Of a problem that winnow cannot read, such as one of an older rocMLIR's, or of an .mlir file.
bool MayBeKey(const std::string& key) {
  return IsModule(key) || ((key.starts_with('-') || key.starts_with("conv")) &&
                           std::ranges::all_of(key, absl::ascii_isprint));
}

// Empties the lines of one cell that are above the table, and keeps their line ends.
std::string WithoutTitle(std::string_view text) {
  for (size_t at = 0, lines = 0; at < text.size(); ++lines) {
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    if (line.find('\t') < line.find_last_not_of(" \t") + 1) {
      return std::string(lines, '\n').append(text.substr(at));
    }
    at += line.size() + 1;
  }
  return std::string(text);
}

}  // namespace

StatusOr<pb::Db> ParseDbRows(std::string_view text, const std::string& file) {
  ASSIGN_OR_RETURN(const TuningDb table, ParseTuningDb(WithoutTitle(text), file));
  if (!table.warnings.empty()) return BadInput("{}; mend or remove it", table.warnings[0]);
  pb::Db db;
  std::map<std::string, int> sources;
  std::map<std::string, int> places;  // By target and problem.
  Dialect dialect;
  for (const DbRow& given : table.rows) {
    pb::DbRow row;
    pb::Ranking::Place& winner = *row.mutable_ranking()->add_places();
    *row.mutable_config() = ToProto(Bindings{{kPerfConfig, given.perf_config}});
    row.set_facts(FactsOf(given));
    if (absl::Time time; absl::ParseTime(absl::RFC3339_full, given.timestamp, &time, nullptr)) {
      row.set_tuned_unix_ms(absl::ToUnixMillis(time));
    }
    if (StatusOr<Problem> problem = Problem::Parse(given.key); problem.ok()) {
      dialect = DialectOfKey(*problem, given.key, dialect);
      if (given.tflops.value_or(0) > 0) {
        winner.mutable_summary()->set_median_ps(ToPicoseconds(problem->TFlops(1) / *given.tflops));
      }
      pb::Problem named = ToJobProblem({*std::move(problem)});
      row.set_problem(named.name());
      row.mutable_variables()->Swap(named.mutable_variables());
    } else if (!MayBeKey(given.key)) {
      return BadInput("{}:{}: '{:.80}' is neither a problem nor an .mlir file; mend or remove it",
                      file, given.line, given.key);
    } else {
      row.set_problem(given.key);
      *row.mutable_variables() = ToProto(Bindings{{"op", ""}, {"type", ""}, {"key", ""}});
    }
    pb::DbSource source = SourceOf(given, dialect);
    const auto [place, is_new] = places.try_emplace(
        source.device_class().SerializeAsString() + row.problem(), places.size());
    const auto [found, new_source] =
        sources.try_emplace(source.SerializeAsString(), sources.size());
    if (new_source) db.add_sources()->Swap(&source);
    row.set_source(found->second);
    (is_new ? db.add_rows() : db.mutable_rows(place->second))->Swap(&row);
  }
  return db;
}

}  // namespace winnow::rocmlir
