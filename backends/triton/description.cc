#include "backends/description.h"

#include "backends/triton/triton.h"

namespace winnow {

Backend DescribeTriton() {
  return {.name = "triton",
          .open = OpenTriton,
          .roles = TritonRoles,
          .read_table = ReadTritonTable,
          .read_space = ReadTritonSpace};
}

}  // namespace winnow
