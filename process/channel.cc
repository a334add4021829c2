#include "process/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>

namespace winnow {
namespace {

struct Control {
  alignas(cmsghdr) char bytes[CMSG_SPACE(3 * sizeof(int))] = {};
};

// Whether to repeat a call that just failed.
bool Retry(const Channel::Wait& wait, short events) {
  return errno == EINTR || (errno == EAGAIN && wait && wait(events));
}

}  // namespace

StatusOr<std::pair<Channel, Channel>> Channel::Pair() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return ErrnoError("make a socket pair");
  }
  return std::pair(Channel(Fd(ends[0])), Channel(Fd(ends[1])));
}

bool Channel::Send(std::string_view message, const Wait& wait, std::span<const int> fds) {
  uint64_t size = message.size();
  iovec parts[] = {{&size, sizeof size}, {const_cast<char*>(message.data()), message.size()}};
  msghdr header = {.msg_iov = parts, .msg_iovlen = 2};
  Control control;
  if (!fds.empty()) {
    header.msg_control = control.bytes;
    header.msg_controllen = CMSG_SPACE(fds.size_bytes());
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_len = CMSG_LEN(fds.size_bytes());
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), fds.data(), fds.size_bytes());
  }
  while (parts[0].iov_len + parts[1].iov_len > 0) {
    ssize_t sent = sendmsg(fd(), &header, MSG_NOSIGNAL | (wait ? MSG_DONTWAIT : 0));
    if (sent < 0) {
      if (Retry(wait, POLLOUT)) continue;
      return false;
    }
    header.msg_control = nullptr;
    header.msg_controllen = 0;
    for (iovec& part : parts) {
      const size_t done = std::min<size_t>(sent, part.iov_len);
      part = {static_cast<char*>(part.iov_base) + done, part.iov_len - done};
      sent -= done;
    }
  }
  return true;
}

std::optional<std::string> Channel::Receive(const Wait& wait, std::vector<Fd>* fds) {
  // An answer is seldom there already, so waiting first saves a system call.
  if (wait && !wait(POLLIN)) return std::nullopt;
  uint64_t size = 0;
  if (!Fill({reinterpret_cast<char*>(&size), sizeof size}, wait, fds)) return std::nullopt;
  std::string message(size, '\0');
  if (!Fill(message, wait, nullptr)) return std::nullopt;
  return message;
}

bool Channel::Fill(std::span<char> bytes, const Wait& wait, std::vector<Fd>* fds) {
  while (!bytes.empty()) {
    iovec part = {bytes.data(), bytes.size()};
    Control control;
    msghdr header = {.msg_iov = &part,
                     .msg_iovlen = 1,
                     .msg_control = control.bytes,
                     .msg_controllen = fds != nullptr ? sizeof control.bytes : 0};
    const ssize_t received = recvmsg(fd(), &header, MSG_CMSG_CLOEXEC | (wait ? MSG_DONTWAIT : 0));
    if (received < 0 && Retry(wait, POLLIN)) continue;
    if (received <= 0) return false;
    bytes = bytes.subspan(received);
    const cmsghdr* rights = CMSG_FIRSTHDR(&header);
    if (fds == nullptr || rights == nullptr) continue;
    for (size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int passed = -1;
      std::memcpy(&passed, CMSG_DATA(rights) + at, sizeof passed);
      fds->emplace_back(passed);
    }
  }
  return true;
}

void Channel::HangUp() const { shutdown(fd(), SHUT_WR); }

}  // namespace winnow
