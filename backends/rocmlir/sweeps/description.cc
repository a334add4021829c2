#include "backends/description.h"

#include "backends/command/ir_request.h"
#include "backends/rocmlir/sweeps/sweep_tools.h"

namespace winnow {

Backend DescribeRocmlirSweep() {
  return {
      .name = rocmlir::kSweepBackend, .open = rocmlir::OpenSweep, .ask_for_ir = command::AskForIr};
}

}  // namespace winnow
