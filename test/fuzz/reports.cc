#include "test/fuzz/reports.h"

#include "reports/export.h"
#include "reports/html/job_page.h"
#include "reports/results.h"
#include "reports/summary.h"
#include "reports/why.h"

namespace winnow::fuzz {

void WriteEveryReport(const JobView& view) {
  size_t bytes = 0;
  const Sink sink = [&](std::string_view piece) {
    bytes += piece.size();
    return bytes < (1 << 20) ? OkStatus() : Broken("the disk is full");
  };
  WriteSummaryText(view, sink).IgnoreError();
  WriteSummaryJson(view, sink).IgnoreError();
  WriteResults(view, {}, sink).IgnoreError();
  WriteWhy(view, "", "", sink).IgnoreError();
  WriteWhy(view, "", "A=1", sink).IgnoreError();
  html::WriteJobPage(view, sink).IgnoreError();
  for (const ExportFormat& format : ExportFormats()) Export(view, format, {}, sink).IgnoreError();
}

}  // namespace winnow::fuzz
