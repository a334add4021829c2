// For programs that hold their output back unless it goes to a terminal.
#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "process/launcher.h"

namespace winnow {

struct Viewer {
  // Takes each line of stdout as it comes, on another thread, and returns whether to go on.
  std::function<bool(std::string_view line)> on_line;
  // The commands time out if a line that has begun takes longer than this to end,
  Duration longest_line = Duration::max();
  // or if nothing at all comes for this long.
  Duration longest_silence = Duration::max();
  // If set, the first write to stdout blocks, and this is then called, on that other thread. The
  // write goes on when it returns true. It is never called if the commands end without a write.
  std::function<bool()> before_output;
};

struct Viewed {
  Exit exit;               // Its output is stderr alone. If the viewer had enough, it is ok.
  std::string unfinished;  // The last line, if it has no end.
  // The first line came as far as its first tab, and its rest only later.
  bool unbuffered = false;
};

// As Launcher::Run, with a pseudo-terminal for stdout.
StatusOr<Viewed> RunOnTerminal(Launcher& launcher, Launch launch, const Viewer& viewer,
                               const std::stop_token& stop);

}  // namespace winnow
