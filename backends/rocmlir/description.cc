#include "backends/description.h"

#include "backends/rocmlir/db_rows.h"
#include "backends/rocmlir/doctor.h"
#include "backends/rocmlir/exports.h"
#include "backends/rocmlir/job.h"
#include "backends/rocmlir/read.h"
#include "backends/rocmlir/workload.h"

namespace winnow {

Backend DescribeRocmlir() {
  return {.name = rocmlir::kBackend,
          .open = rocmlir::OpenRocmlir,
          .read_table = rocmlir::ReadRocmlirTable,
          .formats = rocmlir::ExportFormats,
          .parse_db = rocmlir::ParseDbRows,
          .db_file = "rocMLIR's TSV",
          .examine = rocmlir::Examine};
}

}  // namespace winnow
