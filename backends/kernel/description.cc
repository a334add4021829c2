#include "backends/description.h"

#include "backends/kernel/profiler.h"
#include "backends/kernel/read.h"
#include "backends/kernel/workload.h"

namespace winnow {

Backend DescribeKernel() {
  return {.name = "kernel",
          .open = OpenKernel,
          .roles = KernelRoles,
          .launch_profiled = LaunchProfiled,
          .read_table = ReadKernelTable,
          .read_file = ReadT1File,
          .file_ending = ".json"};
}

}  // namespace winnow
