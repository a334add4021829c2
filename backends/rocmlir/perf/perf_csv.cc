#include "backends/rocmlir/perf/perf_csv.h"

#include <absl/strings/ascii.h>
#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <variant>

#include "backends/rocmlir/job.h"
#include "backends/rocmlir/named.h"
#include "backends/rocmlir/perf/perf_job.h"
#include "db/bench.h"
#include "proto/outcome.h"
#include "reports/bench_table.h"
#include "reports/csv.h"

namespace winnow::rocmlir {
namespace {

struct Field {
  std::string heading;
  std::variant<std::string, double> value;  // A number that is not finite is an empty cell.
};

struct Record {
  void Add(std::vector<Field> more) { std::ranges::move(more, std::back_inserter(fields)); }

  size_t row = 0;
  std::vector<Field> fields;
};

// One contender on one problem, in the script's terms.
struct Measured {
  std::string perf_config;
  std::string conflicts = "NaN";
  double tflops = NAN;
};

Measured MeasuredOf(const Problem& problem, const BenchCell& cell) {
  Measured measured{TextOf(cell.config, kPerfConfig)};
  if (!cell.counters.empty()) measured.conflicts = winnow::ToString(cell.counters[0].value);
  if (cell.time_ns) measured.tflops = problem.TFlops(*cell.time_ns);
  return measured;
}

class Writer {
 public:
  Writer(const pb::Bench& bench, const BenchTable& table, pb::RocmlirPerf::Layout layout,
         std::string output)
      : table_(table), layout_(layout), output_(std::move(output)) {
    for (int column = 0; column < bench.contenders_size(); ++column) {
      const pb::Contender& contender = bench.contenders(column);
      if (!contender.has_db() || !contender.db().rows().empty()) columns_.push_back(column);
    }
  }

  void Add(const BenchRow& row, const Problem& problem, const Dialect& dialect) {
    const Target target = TargetOf(row.device_class);
    Record record{.row = static_cast<size_t>(&row - table_.rows.data())};
    for (Column& column : problem.Columns(target, dialect)) {
      record.fields.push_back({std::string(column.name), std::move(column.value)});
    }
    if (layout_ == pb::RocmlirPerf::FUSION) {
      AddFusion(row, problem, target.chip(), std::move(record));
    } else if (const auto library = Find(pb::Contender::BASELINE);
               library && layout_ == pb::RocmlirPerf::COMPARISON) {
      AddComparison(row, problem, *library, target.chip(), std::move(record));
    } else if (!columns_.empty()) {
      // The best that was asked for.
      const size_t column = Find(pb::Contender::TUNED).value_or(columns_[0]);
      AddSingle(MeasuredOf(problem, row.cells[column]), problem, target.chip(), std::move(record));
    }
  }

  std::vector<PerfCsv> Files() const {
    std::vector<PerfCsv> files;
    for (const auto& [name, records] : files_) {
      Csv csv(files.emplace_back(PerfCsv{.name = name}).text, "\n");
      for (const Field& field : records.front().fields) csv.Spelled(field.heading);
      csv.EndRow();
      for (const Record& record : records) {
        files.back().rows.push_back(record.row);
        for (const auto& [heading, value] : record.fields) {
          const auto* text = std::get_if<std::string>(&value);
          text != nullptr ? csv.Spelled(*text) : csv.Real(std::get<double>(value));
        }
        csv.EndRow();
      }
    }
    return files;
  }

 private:
  std::optional<size_t> Find(pb::Contender::Role role) const {
    const auto found = std::ranges::find(
        columns_, role, [&](size_t column) { return table_.columns[column].role; });
    return found == columns_.end() ? std::nullopt : std::optional(*found);
  }

  void AddSingle(const Measured& measured, const Problem& problem, const std::string& chip,
                 Record record) {
    const std::string usual =
        fmt::format("{}_perf.{:%m%d%y}", chip, fmt::localtime(table_.unix_ms / 1000));
    std::vector<Record>& records = files_[output_.empty() ? usual : output_];
    record.fields.insert(record.fields.begin(), {"", std::to_string(records.size())});
    record.fields.push_back({"PerfConfig", measured.perf_config});
    if (HasBankConflictColumn(problem.operation()))
      record.fields.push_back({"LDSBankConflict", measured.conflicts});
    record.fields.push_back({"TFlops", measured.tflops});
    records.push_back(std::move(record));
  }

  void AddComparison(const BenchRow& row, const Problem& problem, size_t baseline,
                     const std::string& chip, Record record) {
    const auto of = [&](pb::Contender::Role role) {
      const std::optional<size_t> column = Find(role);
      return column ? std::optional(MeasuredOf(problem, row.cells[*column])) : std::nullopt;
    };
    const std::string& name = table_.columns[baseline].name;
    const Measured library = MeasuredOf(problem, row.cells[baseline]);
    const Measured untuned = of(pb::Contender::UNTUNED).value_or(Measured());
    const std::optional<Measured> tuned = of(pb::Contender::TUNED);
    const std::optional<Measured> quick = of(pb::Contender::QUICK);

    if (!tuned) record.Add({{"PerfConfig", ""}});
    record.Add({{"LDSBankConflict", untuned.conflicts},
                {"MLIR TFlops", untuned.tflops},
                {"LDSBankConflict (" + name + ")", library.conflicts},
                {name + " TFlops (no MLIR Kernels)", library.tflops}});
    if (tuned) {
      record.Add({{"PerfConfig", tuned->perf_config},
                  {"LDSBankConflict (tuned)", tuned->conflicts},
                  {"Tuned MLIR TFlops", tuned->tflops}});
    }
    if (quick) {
      record.Add({{"PerfConfig (quick tuned)", quick->perf_config},
                  {"LDSBankConflict (quick tuned)", quick->conflicts},
                  {"Quick Tuned MLIR TFlops", quick->tflops}});
    }
    record.Add({{"MLIR/" + name, untuned.tflops / library.tflops}});
    for (const auto& [label, one] :
         {std::pair("Tuned/", tuned), std::pair("Quick Tuned/", quick)}) {
      if (!one) continue;
      record.Add({{label + name, one->tflops / library.tflops},
                  {label + std::string("Untuned"), one->tflops / untuned.tflops}});
    }
    if (tuned && quick) record.Add({{"Quick Tuned/Tuned", quick->tflops / tuned->tflops}});
    files_[fmt::format("{}_mlir_vs_{}_perf.csv", chip, absl::AsciiStrToLower(name))].push_back(
        std::move(record));
  }

  // Tests of one problem share a row, which is the fastest one's.
  void AddFusion(const BenchRow& row, const Problem& problem, const std::string& chip,
                 Record record) {
    const Measured fused = MeasuredOf(problem, row.cells.at(0));
    const Measured bare = MeasuredOf(problem, row.cells.at(1));
    record.Add({{"PerfConfig", fused.perf_config},
                {"LDSBankConflict", fused.conflicts},
                {"Fusion TFlops", fused.tflops},
                {"MLIR TFlops", bare.tflops},
                {"Fusion/MLIR", fused.tflops / bare.tflops},
                {"FileName", row.problem}});
    std::vector<Record>& records =
        files_[fmt::format("{}_{}_mlir_fusion_perf.csv", chip, Name(problem.operation()))];
    const double speed = std::isnan(fused.tflops) ? 0 : fused.tflops;
    const auto [kept, is_new] = fastest_.try_emplace(
        {problem.Name(), winnow::Name(row.device_class)}, speed, records.size());
    auto& [best, position] = kept->second;
    if (is_new) {
      records.push_back(std::move(record));
    } else if (speed > best) {
      best = speed;
      records[position] = std::move(record);
    }
  }

  const BenchTable& table_;
  const pb::RocmlirPerf::Layout layout_;
  const std::string output_;
  std::vector<size_t> columns_;  // Without those whose DB was missing.
  std::map<std::string, std::vector<Record>> files_;
  std::map<std::pair<std::string, std::string>, std::pair<double, size_t>> fastest_;
};

}  // namespace

StatusOr<std::vector<PerfCsv>> PerfCsvs(const pb::Job& job, const pb::JobStatus& status,
                                        const std::string& output) {
  if (job.kind() != pb::Job::BENCH) return std::vector<PerfCsv>();
  ASSIGN_OR_RETURN(const pb::Bench bench, ParseBench(job));
  pb::RocmlirPerf work;
  if (bench.subject().backend() != kPerfBackend || !work.ParseFromString(bench.subject().work()) ||
      !work.has_layout()) {
    return std::vector<PerfCsv>();
  }
  std::map<std::string, Dialect> dialects;  // By device class.
  for (const pb::Contest& contest : status.contests()) {
    ASSIGN_OR_RETURN(dialects[winnow::Name(contest.device_class())], DialectOf(contest.method()));
  }
  ASSIGN_OR_RETURN(const BenchTable table, BenchTableOf(job, status));
  Writer writer(bench, table, work.layout(), output);
  for (const BenchRow& row : table.rows) {
    const auto dialect = dialects.find(winnow::Name(row.device_class));
    if (dialect == dialects.end()) continue;
    ASSIGN_OR_RETURN(const Task task, TaskOf(job.problems(static_cast<int>(row.position))));
    writer.Add(row, task.problem, dialect->second);
  }
  return writer.Files();
}

}  // namespace winnow::rocmlir
