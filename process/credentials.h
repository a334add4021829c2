// How a warden learns whom to run things as. The warden itself keeps its owner's rights, so that
// what it watches can neither kill nor trace it.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace winnow {

class Credentials {
 public:
  // Those of CandidateUser, as an argument of a warden.
  static std::string Argument();
  explicit Credentials(std::string_view argument);

  // Takes them on for good, or does nothing if there is no such user. It only makes system calls,
  // so it may follow vfork. False, with errno set, if it fails.
  bool Assume() const;

 private:
  std::vector<gid_t> ids_;  // The user, its group, and then all of its groups.
};

}  // namespace winnow
