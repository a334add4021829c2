#include "process/credentials.h"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>

#include "process/user.h"

namespace winnow {

std::string Credentials::Argument() {
  const std::optional<User>& user = CandidateUser();
  return user ? fmt::format("{},{},{}", user->uid, user->gid, fmt::join(user->groups, ",")) : "-";
}

Credentials::Credentials(std::string_view argument) {
  gid_t id = 0;
  for (const char* at = argument.begin(); at < argument.end(); ++at) {
    const auto [end, error] = std::from_chars(at, argument.end(), id);
    if (error != std::errc()) break;
    ids_.push_back(id);
    at = end;
  }
}

bool Credentials::Assume() const {
  if (ids_.size() < 2) return true;
  return syscall(SYS_setgroups, ids_.size() - 2, ids_.data() + 2) == 0 &&
         syscall(SYS_setresgid, ids_[1], ids_[1], ids_[1]) == 0 &&
         syscall(SYS_setresuid, ids_[0], ids_[0], ids_[0]) == 0;
}

}  // namespace winnow
