#include "process/spawn.h"

#include <absl/cleanup/cleanup.h>
#include <spawn.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

namespace winnow {

StatusOr<pid_t> StartDetached(std::span<const std::string> arguments, int output,
                              std::span<const int> inherited) {
  // By its real path, so that it shows under its own name.
  std::error_code error;
  const Path program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return Broken("cannot read /proc/self/exe: {}", error.message());
  std::vector<std::string> argv = {program};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return Spawn(program, argv, OwnEnvironment(), output, inherited);
}

StatusOr<pid_t> Spawn(const Path& program, std::span<const std::string> argv,
                      const Environment& environment, int output, std::span<const int> inherited) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };

  std::vector<int> sources = {output, output};
  sources.insert(sources.end(), inherited.begin(), inherited.end());
  const int end = STDOUT_FILENO + static_cast<int>(sources.size());
  // Copies above every target, so that placing one cannot overwrite another.
  std::vector<Fd> copies;
  for (const int source : sources) {
    const Fd& copy = copies.emplace_back(fcntl(source, F_DUPFD_CLOEXEC, end));
    if (!copy) return ErrnoError("copy a file descriptor");
    posix_spawn_file_actions_adddup2(&actions, copy.get(), static_cast<int>(copies.size()));
  }
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, end);

  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  // sigfillset leaves out the two that glibc keeps for itself, which would then start ignored.
  std::memset(&signals, 0xff, sizeof signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const std::vector<std::string> assignments = Assignments(environment);
  pid_t pid = 0;
  const int error = posix_spawn(&pid, program.c_str(), &actions, &attributes,
                                NullTerminated(argv).data(), NullTerminated(assignments).data());
  if (error == 0) return pid;
  errno = error;
  return ErrnoError("start " + program.string());
}

StatusOr<Pipe> Pipe::Open() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return ErrnoError("make a pipe");
  return Pipe{Fd(ends[0]), Fd(ends[1])};
}

}  // namespace winnow
