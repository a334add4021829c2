#include "backends/description.h"

#include "backends/rocmlir/job.h"
#include "backends/rocmlir/perf/perf_csv.h"
#include "backends/rocmlir/perf/perf_job.h"
#include "backends/rocmlir/perf/workload.h"
#include "backends/rocmlir/reports/reports.h"
#include "reports/job_view.h"

namespace winnow {
namespace {

// Each CSV file of a bench, followed by its pages.
StatusOr<std::vector<ReportFile>> NightlyReports(const JobView& view) {
  std::vector<ReportFile> files;
  ASSIGN_OR_RETURN(const auto csvs, rocmlir::PerfCsvs(view.job(), view.status()));
  if (csvs.empty()) return files;
  ASSIGN_OR_RETURN(const BenchTable bench, BenchTableOf(view.job(), view.status()));
  for (const rocmlir::PerfCsv& csv : csvs) {
    if (csv.rows.empty()) continue;
    files.push_back({csv.name, csv.text});
    ASSIGN_OR_RETURN(const auto pages, rocmlir::ReportsOfBench(files.back(), bench, csv.rows));
    files.insert(files.end(), pages.begin(), pages.end());
  }
  return files;
}

}  // namespace

Backend DescribeRocmlirPerf() {
  return {.name = rocmlir::kPerfBackend,
          .open = rocmlir::OpenPerf,
          .benches = {.backend = rocmlir::kBackend,
                      .adopt = rocmlir::MakePerfSubject,
                      .flops = rocmlir::kFlops,
                      .omits = true},
          .report_job = NightlyReports,
          .report_csvs = rocmlir::ReportsOfFiles};
}

}  // namespace winnow
