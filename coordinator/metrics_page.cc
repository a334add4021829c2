#include "coordinator/metrics_page.h"

#include <absl/strings/ascii.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <chrono>

namespace winnow {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr size_t kMaxRequestBytes = 8 << 10;
constexpr auto kMaxTime = 3s;

// Repeats a read or a write that would block. Not positive if it fails or the time is up.
int Complete(SSL* tls, Clock::time_point deadline, const std::function<int()>& step) {
  while (Clock::now() < deadline) {
    ERR_clear_error();
    const int result = step();
    const int error = SSL_get_error(tls, result);
    if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) return result;
    pollfd socket{SSL_get_fd(tls),
                  static_cast<short>(error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT)};
    poll(&socket, 1, 100);
  }
  return 0;
}

std::string Response(std::string_view status, std::string_view body) {
  return fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4\r\nContent-Length: {}\r\n"
      "WWW-Authenticate: Bearer\r\nConnection: close\r\n\r\n{}",
      status, body.size(), body);
}

std::string Answer(const std::string& request, const MetricsSource& source) {
  if (!request.starts_with("GET /metrics ")) return Response("404 Not Found", "try /metrics\n");
  constexpr std::string_view kHeader = "\r\nauthorization:";
  std::string authorization;
  if (size_t at = absl::AsciiStrToLower(request).find(kHeader); at != std::string::npos) {
    at += kHeader.size();
    authorization = request.substr(at, request.find('\r', at) - at);
    absl::StripAsciiWhitespace(&authorization);
  }
  const StatusOr<std::string> page = source(authorization);
  if (page.ok()) return Response("200 OK", *page);
  return Response(absl::IsUnauthenticated(page.status()) ? "401 Unauthorized" : "403 Forbidden",
                  Message(page.status()) + "\n");
}

void Converse(SSL_CTX& context, const Fd& socket, const MetricsSource& source) {
  const std::unique_ptr<SSL, void (*)(SSL*)> owner(SSL_new(&context), SSL_free);
  SSL* const tls = owner.get();
  if (tls == nullptr || SSL_set_fd(tls, socket.get()) != 1) return;
  SSL_set_accept_state(tls);
  const Clock::time_point deadline = Clock::now() + kMaxTime;
  std::string request(kMaxRequestBytes, '\0');
  size_t size = 0;
  while (request.find("\r\n\r\n") == std::string::npos) {
    const int room = static_cast<int>(kMaxRequestBytes - size);
    if (room == 0) return;
    const int got = Complete(tls, deadline, [&] { return SSL_read(tls, &request[size], room); });
    if (got <= 0) return;
    size += got;
  }
  const std::string response = Answer(request, source);
  const auto write = [&] {
    return SSL_write(tls, response.data(), static_cast<int>(response.size()));
  };
  if (Complete(tls, Clock::now() + kMaxTime, write) > 0) SSL_shutdown(tls);
}

}  // namespace

StatusOr<std::unique_ptr<Listener>> ServeMetrics(const HostPort& address,
                                                 const Certificate& certificate,
                                                 MetricsSource source) {
  const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!context || !Present(certificate, *context)) {
    return Broken("OpenSSL cannot use the certificate for metrics");
  }
  ASSIGN_OR_RETURN(auto listener, Listener::Open(address));
  listener->Start(
      [context, source = std::move(source)](int fd) { Converse(*context, Fd(fd), source); },
      [](const Status&, const std::string&) {});
  return listener;
}

}  // namespace winnow
