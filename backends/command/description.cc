#include "backends/description.h"

#include "backends/command/command.h"
#include "backends/command/ir_request.h"

namespace winnow {

Backend DescribeCommand() {
  return {.name = "command",
          .open = OpenCommand,
          .read_table = ReadCommandTable,
          .runs_baselines = true,
          .ask_for_ir = command::AskForIr};
}

}  // namespace winnow
