#include "process/role.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "process/credentials.h"
#include "process/orders.h"
#include "process/warden.h"
#include "process/watch.h"

namespace winnow {
namespace {

Channel Inherit(int fd) {
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  return Channel(Fd(fd));
}

// Splits into the helper and its warden, which saves loading the binary twice.
int RunWatched(const Role& role, int niceness, const Credentials& credentials, Channel owner) {
  Channel parent = Inherit(kRoleFd);
  Watch watch(owner);
  watch.Begin();
  const pid_t helper = fork();
  if (helper == 0) {
    owner = Channel();
    if (!credentials.Assume()) {
      std::perror("cannot become the candidates' user");
      return 1;
    }
    watch.Release();  // After that, since a change of user cancels the death signal.
    prctl(PR_SET_NAME, std::string(role.name).c_str());
    std::ignore = nice(niceness);
    return role.main(parent);
  }
  pb::WardenReport report;
  if (helper < 0) report.set_broken(Message(ErrnoError("start a process")));
  parent = Channel();
  if (helper > 0) report = watch.Finish({&helper, 1}, Duration::max(), /*memory_cap=*/0);
  owner.Send(report.SerializeAsString());
  return 0;
}

}  // namespace

std::optional<int> RunRole(int argc, char** argv, std::span<const Role> roles) {
  if (argc < 3 || argv[1] != kHelperFlag) return std::nullopt;
  prctl(PR_SET_NAME, argv[0]);
  Channel owner = Inherit(kOwnerFd);
  const Credentials credentials(argv[2]);
  if (argc != 5) return FollowOrders(owner, credentials);
  const auto role = std::ranges::find(roles, std::string_view(argv[3]), &Role::name);
  if (role != roles.end()) {
    return RunWatched(*role, static_cast<int>(std::strtol(argv[4], nullptr, 10)), credentials,
                      std::move(owner));
  }
  pb::WardenReport report;
  report.set_broken(fmt::format("this program has no helper role '{}'", argv[3]));
  owner.Send(report.SerializeAsString());
  return 1;
}

int Serve(Channel& parent, const std::function<std::string(std::string_view request)>& answer) {
  while (const std::optional<std::string> request = parent.Receive()) {
    if (!parent.Send(answer(*request))) break;
  }
  return 0;
}

}  // namespace winnow
