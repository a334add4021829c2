#pragma once

#include "backends/draft.h"
#include "backends/kernel/kernel.pb.h"
#include "backends/kernel/read_t1_field.h"
#include "core/status.h"

namespace winnow {

// The Arguments and ReferenceArguments of a KernelSpecification. The draft has its space.
Status ReadT1Arguments(const T1Field& specification, pb::Kernel& kernel, Draft& draft);

}  // namespace winnow
