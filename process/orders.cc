#include "process/orders.h"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <vector>

#include "process/environment.h"
#include "process/exit.h"
#include "process/launcher.h"
#include "process/spawn.h"
#include "process/watch.h"

namespace winnow {
namespace {

// What each command is started under.
struct Custody {
  Watch& watch;
  const Credentials& credentials;
};

struct Streams {
  int input;
  int output;
  int errors;
};

// Returns the new process, or -1. If that cannot become the program, it leaves the errno in `error`
// and exits. This is vfork because posix_spawn cannot ask for a death signal, and spends a hundred
// system calls on signal handlers that a warden does not have.
[[gnu::noinline]] pid_t Start(const Custody& custody, const char* program, char* const* argv,
                              char* const* environment, const Streams& streams, int* error) {
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid != 0) return pid;
  if (!custody.credentials.Assume()) {
    *error = errno;
    _exit(127);
  }
  custody.watch.Release();  // After that, since a change of user cancels the death signal.
  dup2(streams.input, STDIN_FILENO);
  dup2(streams.output, STDOUT_FILENO);
  dup2(streams.errors, STDERR_FILENO);
  // A program that was just written is busy while any process being started holds a copy of the
  // writer's descriptor.
  constexpr timespec kPause = {.tv_nsec = 5'000'000};
  for (int tries = 0; execve(program, argv, environment) != 0 && errno == ETXTBSY && tries < 200;
       ++tries) {
    nanosleep(&kPause, nullptr);
  }
  *error = errno;
  _exit(127);
}

void SetNotStarted(size_t command, int error, pb::WardenReport& report) {
  report.set_kind(static_cast<int>(Exit::Kind::kNotStarted));
  report.set_command(command);
  report.set_status(0);
  report.set_signal(0);
  report.set_error(error);
}

Status StartPipe(const Custody& custody, const pb::WardenOrder& order, int output, int errors,
                 std::span<int> start_errors, std::vector<pid_t>& pids) {
  const std::vector<char*> environment = NullTerminated(order.environment());
  Fd input;
  for (const pb::WardenOrder::Command& command : order.pipe()) {
    Pipe onward;
    if (std::ssize(pids) + 1 < order.pipe_size()) {
      ASSIGN_OR_RETURN(onward, Pipe::Open());
    }
    // No program has the empty name, so exec then fails as it should.
    const std::string& name = command.argv(0);
    const std::string program = name.find('/') != name.npos
                                    ? name
                                    : FindProgram(name, order.search_path()).value_or("").string();
    const Streams streams = {input ? input.get() : STDIN_FILENO,
                             onward.write ? onward.write.get() : output, errors};
    const pid_t pid = Start(custody, program.c_str(), NullTerminated(command.argv()).data(),
                            environment.data(), streams, &start_errors[pids.size()]);
    if (pid < 0) return ErrnoError("start a process");
    pids.push_back(pid);
    input = std::move(onward.read);
  }
  return OkStatus();
}

pb::WardenReport Follow(const Custody& custody, const pb::WardenOrder& order, int output,
                        int errors, std::span<int> start_errors) {
  pb::WardenReport report;
  if (chdir(order.directory().c_str()) != 0) {
    SetNotStarted(0, errno, report);
    return report;
  }
  std::ranges::fill(start_errors, 0);
  std::vector<pid_t> pids;
  Watch& watch = custody.watch;
  watch.Begin();
  const Status started = StartPipe(custody, order, output, errors, start_errors, pids);
  report = watch.Finish(pids, Duration(started.ok() ? order.timeout_ns() : 0), order.memory_cap());
  if (!started.ok()) report.set_broken(Message(started));
  for (size_t at = 0; at < pids.size(); ++at) {
    if (start_errors[at] != 0) SetNotStarted(at, start_errors[at], report);
  }
  return report;
}

}  // namespace

int FollowOrders(Channel& owner, const Credentials& credentials) {
  Watch watch(owner);
  // Shared, because ThreadSanitizer makes vfork a fork.
  void* shared = mmap(nullptr, kLongestPipe * sizeof(int), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED || !owner.Send("")) return 1;
  const std::span start_errors(static_cast<int*>(shared), kLongestPipe);

  // A reader blocked in recvmsg is also woken each time that its own message is taken.
  const Channel::Wait wait = [&](short events) {
    pollfd event = {owner.fd(), events};
    return poll(&event, 1, -1) >= 0 || errno == EINTR;
  };
  pb::WardenOrder order;
  std::vector<Fd> fds;
  while (const std::optional<std::string> message = owner.Receive(wait, &fds)) {
    if (!order.ParseFromString(*message) || fds.empty()) return 1;
    const pb::WardenReport report =
        Follow({watch, credentials}, order, fds.front().get(), fds.back().get(), start_errors);
    fds.clear();
    if (!owner.Send(report.SerializeAsString()) || report.stuck()) break;
  }
  return 0;
}

}  // namespace winnow
