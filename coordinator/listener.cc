#include "coordinator/listener.h"

#include <absl/strings/numbers.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <map>

#include "coordinator/rate_limit.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;

void Enable(int socket, int level, int option) {
  const int on = 1;
  setsockopt(socket, level, option, &on, sizeof on);
}

HostPort NameOf(const sockaddr_storage& address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(reinterpret_cast<const sockaddr*>(&address), sizeof address, host.data(), host.size(),
              port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), static_cast<int>(std::strtol(port.data(), nullptr, 10))};
}

// Descriptors are handed out lowest first, so a high one means that all below it are in use. The
// rest are kept for the store.
int HighestDescriptorForConnections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return static_cast<int>(std::min<rlim_t>(files.rlim_max / 4 * 3, Listener::kMaxConnections));
}

}  // namespace

StatusOr<HostPort> HostPort::Parse(const std::string& text) {
  HostPort address{.host = text};
  bool valid = true;
  if (const size_t colon = text.rfind(':'); colon != std::string::npos && !text.ends_with(']')) {
    address.host.resize(colon);
    valid = absl::SimpleAtoi(text.substr(colon + 1), &address.port);
  }
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if (bracketed) address.host = address.host.substr(1, address.host.size() - 2);
  if (valid && address.port >= 0 && address.port <= 65535 && !address.host.empty() &&
      address.host.find_first_of(bracketed ? "/[] " : "/[] :") == std::string::npos) {
    return address;
  }
  return BadInput("\"{}\" is not HOST:PORT, such as 0.0.0.0:7468, gpu-head:7468 or [::]:7468",
                  text);
}

std::string HostPort::ToString() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

StatusOr<std::unique_ptr<Listener>> Listener::Open(const HostPort& address) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error =
      getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
  if (error != 0) {
    return BadInput("cannot listen on {}: {}", address.ToString(), gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  Fd socket(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  Enable(socket.get(), SOL_SOCKET, SO_REUSEADDR);
  if (bind(socket.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(socket.get(), SOMAXCONN) != 0) {
    return ErrnoError("listen on " + address.ToString());
  }
  return std::unique_ptr<Listener>(new Listener(std::move(socket)));
}

Listener::~Listener() {
  thread_.request_stop();
  shutdown(socket_.get(), SHUT_RDWR);
}

int Listener::port() const {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return NameOf(address).port;
}

void Listener::Start(std::function<void(int)> accept,
                     std::function<void(const Status&, const std::string&)> refuse) {
  thread_ =
      std::jthread([this, accept = std::move(accept), refuse = std::move(refuse),
                    highest = HighestDescriptorForConnections()](const std::stop_token& stop) {
        std::map<std::string, RateLimit> limits;
        for (uint64_t count = 1; !stop.stop_requested(); ++count) {
          sockaddr_storage address{};
          socklen_t size = sizeof address;
          const int fd = accept4(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size,
                                 SOCK_CLOEXEC | SOCK_NONBLOCK);
          if (fd < 0) {
            std::this_thread::sleep_for(10ms);
            continue;
          }
          const Duration now = std::chrono::steady_clock::now().time_since_epoch();
          if (count % 1024 == 0)
            std::erase_if(limits, [&](auto& one) { return one.second.rested(now); });
          const std::string peer = NameOf(address).host;
          const bool in_rate =
              limits.try_emplace(peer, kBurst, kPerSecond).first->second.Allow(now);
          if (in_rate && fd <= highest) {
            Enable(fd, IPPROTO_TCP, TCP_NODELAY);
            accept(fd);
            continue;
          }
          close(fd);
          refuse(in_rate ? Broken("too many connections are open")
                         : Broken("too many new connections from one address"),
                 peer);
        }
      });
}

}  // namespace winnow
