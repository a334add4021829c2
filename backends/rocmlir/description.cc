#include "backends/description.h"

#include "backends/rocmlir/db_rows.h"
#include "backends/rocmlir/db_update.h"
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
          .db = {.format = "rocmlir",
                 .title = "rocMLIR's TSV",
                 .parse = rocmlir::ParseDbRows,
                 .keep_rows = rocmlir::KeepDbRows},
          .examine = rocmlir::Examine};
}

}  // namespace winnow
