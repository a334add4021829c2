// Tries a real installation against all that this backend assumes of it.
#pragma once

#include <stop_token>

#include "backends/examination.h"

namespace winnow::rocmlir {

Status Examine(const Examination& examination, const std::stop_token& stop);

}  // namespace winnow::rocmlir
