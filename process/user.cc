#include "process/user.h"

#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/digest.h"

namespace winnow {
namespace {

constexpr int kMostGroups = 1024;

std::optional<User>& Chosen() {
  static std::optional<User> user;
  return user;
}

// Root's own group opens more than a GPU.
void AddGpuGroups(std::vector<gid_t>& groups) {
  glob_t devices = {};
  glob("/dev/{kfd,dri/*,nvidia*,nvidia-caps/*}", GLOB_BRACE, nullptr, &devices);
  for (size_t i = 0; i < devices.gl_pathc; ++i) {
    struct stat device;
    if (stat(devices.gl_pathv[i], &device) != 0 || !S_ISCHR(device.st_mode)) continue;
    if (device.st_gid != 0 && std::ranges::count(groups, device.st_gid) == 0) {
      groups.push_back(device.st_gid);
    }
  }
  globfree(&devices);
}

User UserOf(const passwd& entry) {
  User user{entry.pw_name, entry.pw_uid, entry.pw_gid, std::vector<gid_t>(kMostGroups)};
  int count = kMostGroups;
  getgrouplist(user.name.c_str(), user.gid, user.groups.data(), &count);
  user.groups.resize(std::min(count, kMostGroups));
  AddGpuGroups(user.groups);
  return user;
}

// The errno with which candidates would fail to use the path in this way, or 0.
int Denial(const Path& path, int mode) {
  const AsCandidate as_candidate;
  return faccessat(AT_FDCWD, path.c_str(), mode, AT_EACCESS) == 0 ? 0 : errno;
}

}  // namespace

Status RunCandidatesAs(const std::string& name) {
  if (name.empty() && geteuid() != 0) return OkStatus();
  const passwd* entry = getpwnam(name.empty() ? "winnow" : name.c_str());
  if (entry == nullptr && name.empty()) entry = getpwnam("nobody");
  if (entry == nullptr) {
    return BadInput("this machine has no user {}; name one for candidates with --run-as USER",
                    name.empty() ? "winnow or nobody" : name);
  }
  if (entry->pw_uid == geteuid()) return OkStatus();
  const User& user = Chosen().emplace(UserOf(*entry));
  {
    const AsCandidate as_candidate;
    if (std::cmp_equal(setfsuid(-1), user.uid) && std::cmp_equal(setfsgid(-1), user.gid)) {
      return OkStatus();
    }
  }
  return BadInput(
      "this worker is not allowed to run candidates as {}; start it as root, or give --run-as its "
      "own user",
      std::exchange(Chosen(), std::nullopt)->name);
}

const std::optional<User>& CandidateUser() { return Chosen(); }

// These calls change only the calling thread; glibc's setgroups would change them all.
AsCandidate::AsCandidate() {
  if (!Chosen()) return;
  groups_.resize(std::max(getgroups(0, nullptr), 0));
  std::ignore = getgroups(static_cast<int>(groups_.size()), groups_.data());
  syscall(SYS_setgroups, Chosen()->groups.size(), Chosen()->groups.data());
  gid_ = setfsgid(Chosen()->gid);
  uid_ = setfsuid(Chosen()->uid);
}

AsCandidate::~AsCandidate() {
  if (!Chosen()) return;
  const int error = errno;
  setfsuid(uid_);
  setfsgid(gid_);
  syscall(SYS_setgroups, groups_.size(), groups_.data());
  errno = error;
}

Status ShowToCandidates(const Path& path) {
  if (!Chosen()) return OkStatus();
  struct stat file;
  if (stat(path.c_str(), &file) != 0 || chown(path.c_str(), -1, Chosen()->gid) != 0 ||
      chmod(path.c_str(), (file.st_mode & S_IXUSR) != 0 ? 0750 : 0640) != 0) {
    return ErrnoError("let candidates read " + path.string());
  }
  return OkStatus();
}

Status MakeShownDirectory(const Path& path) {
  std::error_code error;
  if (path.has_relative_path() && !exists(path.parent_path(), error)) {
    RETURN_IF_ERROR(MakeShownDirectory(path.parent_path()));
  }
  // Another thread may be making it too, and its mode must never go back to private.
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) {
    return ErrnoError("make the directory " + path.string());
  }
  return ShowToCandidates(path);
}

Status MakeLentDirectory(const Path& path) {
  if (mkdir(path.c_str(), 0700) != 0 ||
      (Chosen() && lchown(path.c_str(), Chosen()->uid, Chosen()->gid) != 0)) {
    return ErrnoError("make the directory " + path.string());
  }
  return OkStatus();
}

Path ReachableDirectory(const Path& worker_directory) {
  if (!Chosen() || Denial(worker_directory.parent_path(), X_OK) == 0) return worker_directory;
  return "/var/tmp/winnow-" + Digest().Add(worker_directory.native()).Hex().substr(0, 16);
}

Status MakeReachableDirectory(const Path& worker_directory) {
  if (!Chosen()) return OkStatus();
  // Whoever owned the directory could swap the caches in it.
  const Path path = ReachableDirectory(worker_directory);
  struct stat found;
  if ((mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) ||
      (path == worker_directory ? stat : lstat)(path.c_str(), &found) != 0 ||
      !S_ISDIR(found.st_mode) || found.st_uid != geteuid()) {
    return Broken(
        "cannot have {} for the jobs' files; give a --dir that is root's, in a place that the user "
        "{} can reach",
        path.string(), Chosen()->name);
  }
  return ShowToCandidates(path);
}

Status CheckReachable(const Path& path) {
  if (!Chosen() || Denial(path, R_OK) != EACCES || Denial(path, X_OK) == 0) return OkStatus();
  return BadInput("{} is out of reach{}", path.string(), RightsAdvice());
}

Status CheckSecret(const Path& path) {
  if (!Chosen() || Denial(path, R_OK) != 0) return OkStatus();
  return BadInput("candidates, as the user {}, could read {}; make it root's, with chmod 600",
                  Chosen()->name, path.string());
}

std::string RightsAdvice() {
  if (!Chosen()) return "";
  return fmt::format(
      "; this worker runs candidates as the user {}, so put what they need where that user can "
      "read it, or start the worker with --run-as USER (--run-as root turns this off)",
      Chosen()->name);
}

}  // namespace winnow
