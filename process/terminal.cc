#include "process/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <thread>

#include <optional>
#include "process/capture.h"

namespace winnow {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kTickMs = 50;
constexpr Duration kHeldTick = std::chrono::milliseconds(2);
constexpr size_t kLongestLine = 64 << 20;  // A longer one loses its start.

struct Terminal {
  Fd screen;  // The end that reads.
  Fd device;
  Fd valve;  // The device again, while its output is stopped.
};

StatusOr<Terminal> OpenTerminal(bool stopped) {
  Terminal terminal{Fd(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC))};
  char name[64];
  if (!terminal.screen || unlockpt(terminal.screen.get()) != 0 ||
      ptsname_r(terminal.screen.get(), name, sizeof name) != 0) {
    return ErrnoError("open a pseudo-terminal");
  }
  ASSIGN_OR_RETURN(terminal.device, OpenFile(name, O_RDWR | O_NOCTTY));
  termios settings{};
  tcgetattr(terminal.device.get(), &settings);
  cfmakeraw(&settings);
  tcsetattr(terminal.device.get(), TCSANOW, &settings);
  if (!stopped) return terminal;
  ASSIGN_OR_RETURN(terminal.valve, OpenFile(name, O_WRONLY | O_NOCTTY | O_NONBLOCK));
  // NOLINTNEXTLINE(concurrency-mt-unsafe): on Linux it is one ioctl.
  if (tcflow(terminal.valve.get(), TCOOFF) != 0) return ErrnoError("stop a terminal's output");
  return terminal;
}

enum class Ending { kClosed, kEnough, kTimedOut };

// Nothing if output now flows. A writer that is blocked holds the terminal's write lock, so a write
// of no bytes fails exactly when there is one.
std::optional<Ending> HoldBack(Fd valve, const Viewer& viewer, const std::stop_token& ended) {
  const Clock::time_point start = Clock::now();
  while (write(valve.get(), "", 0) == 0) {
    if (ended.stop_requested()) return Ending::kClosed;
    if (Clock::now() - start > viewer.longest_silence) return Ending::kTimedOut;
    std::this_thread::sleep_for(kHeldTick);
  }
  if (!viewer.before_output()) return Ending::kEnough;
  tcflow(valve.get(), TCOON);  // NOLINT(concurrency-mt-unsafe)
  return std::nullopt;
}

// A process that will not die may keep the terminal open, so `ended` also ends this.
Ending View(int screen, const Viewer& viewer, const std::stop_token& ended, Viewed& viewed) {
  std::string& line = viewed.unfinished;
  bool first = true;
  bool paused = false;
  Clock::time_point heard = Clock::now();
  Clock::time_point begun = heard;
  char buffer[1 << 14];
  for (pollfd ready = {screen, POLLIN};;) {
    if (TEMP_FAILURE_RETRY(poll(&ready, 1, kTickMs)) <= 0) {
      if (ended.stop_requested()) return Ending::kClosed;
      if (Clock::now() - heard > viewer.longest_silence ||
          (!line.empty() && Clock::now() - begun > viewer.longest_line)) {
        return Ending::kTimedOut;
      }
      continue;
    }
    const ssize_t size = TEMP_FAILURE_RETRY(read(screen, buffer, sizeof buffer));
    if (size <= 0) return Ending::kClosed;
    std::string_view bytes(buffer, size);
    for (size_t end = 0; (end = bytes.find('\n')) != bytes.npos; bytes.remove_prefix(end + 1)) {
      const bool more = viewer.on_line(line.append(bytes.substr(0, end)));
      line.clear();
      first = false;
      viewed.unbuffered = paused;
      if (!more) return Ending::kEnough;
    }
    heard = Clock::now();
    if (line.size() > kLongestLine) line.clear();
    if (line.empty()) begun = heard;
    line += bytes;
    paused |= first && line.ends_with('\t') && line.find('\t') == line.size() - 1;
  }
}

}  // namespace

StatusOr<Viewed> RunOnTerminal(Launcher& launcher, Launch launch, const Viewer& viewer,
                               const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Terminal terminal, OpenTerminal(viewer.before_output != nullptr));
  Tail errors;  // A run that is stopped gives no Exit.
  launch.stdout_fd = terminal.device.get();
  launch.on_line = [&](std::string_view line) {
    errors.Append(line);
    errors.Append("\n");
  };
  std::stop_source end;
  const std::stop_callback pass_on(stop, [&] { end.request_stop(); });
  Viewed viewed;
  Ending ending = Ending::kClosed;
  std::jthread reader([&](const std::stop_token& ended) {
    const auto early =
        terminal.valve ? HoldBack(std::move(terminal.valve), viewer, ended) : std::nullopt;
    ending = early ? *early : View(terminal.screen.get(), viewer, ended, viewed);
    if (ending != Ending::kClosed) end.request_stop();
  });
  const Clock::time_point start = Clock::now();
  const StatusOr<Exit> exit = launcher.Run(launch, end.get_token());
  terminal.device = Fd();
  reader.request_stop();
  reader.join();
  if (stop.stop_requested()) return absl::CancelledError("stopped");
  if (exit.ok()) {
    viewed.exit = *exit;
  } else if (ending == Ending::kClosed) {
    return exit.status();
  } else {
    viewed.exit = {.kind = ending == Ending::kEnough ? Exit::Kind::kExited : Exit::Kind::kTimedOut,
                   .wall = Clock::now() - start,
                   .output = errors.Take()};
  }
  return viewed;
}

}  // namespace winnow
