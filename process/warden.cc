#include "process/warden.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <vector>

#include "process/credentials.h"
#include "process/spawn.h"
#include "process/warden.pb.h"

namespace winnow {

StatusOr<std::unique_ptr<Warden>> Warden::Start(std::span<const std::string> arguments,
                                                const Environment& environment, int output,
                                                int role_fd) {
  ASSIGN_OR_RETURN(auto ends, Channel::Pair());
  // Not under the program's name, so that whoever kills by that name leaves the wardens to clean
  // up.
  std::vector<std::string> argv = {"warden", std::string(kHelperFlag), Credentials::Argument()};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  std::vector<int> inherited = {ends.second.fd()};
  if (role_fd >= 0) inherited.push_back(role_fd);
  // The link leads to the running binary even after a new build has taken its path.
  ASSIGN_OR_RETURN(const pid_t pid, Spawn("/proc/self/exe", argv, environment, output, inherited));
  return std::make_unique<Warden>(pid, std::move(ends.first));
}

Warden::~Warden() {
  channel_.HangUp();
  // Only a stopped one is woken: SIGCONT can cancel the stop that a leak checker is waiting for.
  int status = 0;
  while (TEMP_FAILURE_RETRY(waitpid(pid_, &status, WUNTRACED)) > 0 && WIFSTOPPED(status)) {
    kill(pid_, SIGCONT);
  }
}

StatusOr<Exit> Warden::AwaitExit(const Channel::Wait& wait) {
  const std::optional<std::string> message = channel_.Receive(wait);
  pb::WardenReport report;
  if (!message || !report.ParseFromString(*message)) {
    // The warden was killed, and took its children with it.
    fit_ = false;
    return Exit{.kind = Exit::Kind::kSignaled, .signal = SIGKILL};
  }
  fit_ = !report.stuck();
  if (!report.broken().empty()) return Broken("{}", report.broken());
  return Exit{.kind = static_cast<Exit::Kind>(report.kind()),
              .status = report.status(),
              .signal = report.signal(),
              .error = report.error(),
              .command = report.command(),
              .wall = Duration(report.wall_ns()),
              .cpu = Duration(report.cpu_ns())};
}

}  // namespace winnow
