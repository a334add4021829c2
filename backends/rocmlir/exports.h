// A job's results as the files that rocMLIR's scripts and MIGraphX read.
#pragma once

#include <span>

#include "reports/export.h"

namespace winnow::rocmlir {

std::span<const ExportFormat> ExportFormats();

}  // namespace winnow::rocmlir
