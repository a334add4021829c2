// The unprivileged user that a worker started as root runs candidates as.
//
// Once one is chosen, every command of a Launcher and every Child runs as that user. Until then,
// all of this changes nothing.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "core/status.h"
#include "os/file.h"

namespace winnow {

struct User {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;  // Its own, and those of the machine's GPU devices.
};

// `name` is the value of --run-as. If it is empty, root gets `winnow` or failing that `nobody`, and
// anyone else stays who they are. Call it before any thread or helper is started.
Status RunCandidatesAs(const std::string& name);

// Nothing if candidates run as this process does.
const std::optional<User>& CandidateUser();

// While it lives, this thread opens and makes files as the candidates' user. All that is done
// inside a lent directory needs one, or a link that a candidate left there would be followed with
// the worker's rights.
class AsCandidate {
 public:
  AsCandidate();
  AsCandidate(const AsCandidate&) = delete;
  ~AsCandidate();

 private:
  uid_t uid_ = 0;
  gid_t gid_ = 0;
  std::vector<gid_t> groups_;
};

// Lets candidates read, but not change, a file or a directory that is private to this process.
Status ShowToCandidates(const Path& path);
// Makes a directory, and any parents that it lacks, that candidates can read but not change.
Status MakeShownDirectory(const Path& path);
// Makes a directory that is the candidates' own, inside a shown one.
Status MakeLentDirectory(const Path& path);

// Where a worker keeps what candidates must reach by its path: its own directory, or if that lies
// under one that is closed to them, one in /var/tmp that is the same each time.
Path ReachableDirectory(const Path& worker_directory);
// Makes that, and shows it.
Status MakeReachableDirectory(const Path& worker_directory);

// Fails, naming the flag, if the path exists and candidates can neither read nor run it.
Status CheckReachable(const Path& path);
// Fails if candidates could read the file.
Status CheckSecret(const Path& path);
// What to add to an error that the candidates' lack of rights may explain. Empty if they lack none.
std::string RightsAdvice();

}  // namespace winnow
