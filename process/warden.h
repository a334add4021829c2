#pragma once

#include <sys/types.h>

#include <memory>
#include <span>
#include <string_view>

#include "core/status.h"
#include "process/channel.h"
#include "process/environment.h"
#include "process/exit.h"

namespace winnow {

// The first argument of every helper process. After it come its Credentials and then, unless it is
// a Launcher's warden, a role and a niceness.
inline constexpr std::string_view kHelperFlag = "--as-helper";
inline constexpr int kOwnerFd = 3;
inline constexpr int kRoleFd = 4;

// The owner's hold on a warden: a process that adopts all that is started below it, and kills it
// when the channel to the owner closes. The kernel closes that however the owner dies, and no
// matter which of its threads started the warden.
class Warden {
 public:
  // `role_fd`, if any, becomes kRoleFd.
  static StatusOr<std::unique_ptr<Warden>> Start(std::span<const std::string> arguments,
                                                 const Environment& environment, int output,
                                                 int role_fd = -1);

  Warden(pid_t pid, Channel channel) : pid_(pid), channel_(std::move(channel)) {}
  Warden(const Warden&) = delete;
  // Returns once the warden and all below it are gone.
  ~Warden();

  Channel& channel() { return channel_; }

  // Waits to hear how the processes ended. The Exit lacks their output.
  StatusOr<Exit> AwaitExit(const Channel::Wait& wait = {});

  // Whether it can take another order.
  bool fit() const { return fit_; }

 private:
  const pid_t pid_;
  Channel channel_;
  bool fit_ = true;
};

}  // namespace winnow
