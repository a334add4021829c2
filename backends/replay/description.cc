#include "backends/description.h"

#include "backends/replay/replay.h"

namespace winnow {

Backend DescribeReplay() {
  return {.name = "replay", .open = OpenReplay, .read_file = ReadRecording};
}

}  // namespace winnow
