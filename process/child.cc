#include "process/child.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>

#include "process/capture.h"
#include "process/warden.h"

namespace winnow {

struct Child::State {
  using Clock = std::chrono::steady_clock;

  // Reads the output until `fd` is ready. False if the time runs out or the helper ends first.
  bool Await(int fd, short events, Clock::time_point start, Duration timeout) {
    while (true) {
      const int64_t left_ms =
          std::chrono::ceil<std::chrono::milliseconds>(timeout - (Clock::now() - start)).count();
      pollfd ready[] = {
          {fd, events}, {warden->channel().fd(), POLLIN}, {capture->read_fd(), POLLIN}};
      poll(ready, std::size(ready),
           std::clamp<int64_t>(left_ms, 0, std::numeric_limits<int>::max()));
      if (ready[2].revents != 0) capture->Read();
      if (ready[0].revents != 0) return true;
      if (ready[1].revents != 0 || left_ms <= 0) return false;
    }
  }

  // Drops what earlier requests printed, unless it holds the helper's last words.
  void ForgetOutput() {
    pollfd ended = {channel.fd(), POLLRDHUP};
    if (!has_replied || poll(&ended, 1, 0) != 0) return;
    capture->Drain();
    tail.Take();
  }

  Tail tail;
  const LineSplitter::OnLine no_lines;
  std::optional<Capture> capture;
  Channel channel;
  std::unique_ptr<Warden> warden;
  bool has_replied = false;
};

StatusOr<Child> Child::Start(const ChildOptions& options) {
  auto state = std::make_unique<State>();
  ASSIGN_OR_RETURN(state->capture, Capture::Open(state->tail, state->no_lines));
  ASSIGN_OR_RETURN(auto ends, Channel::Pair());
  state->channel = std::move(ends.first);
  const std::string arguments[] = {options.role, std::to_string(options.niceness)};
  ASSIGN_OR_RETURN(state->warden,
                   Warden::Start(arguments, Changed(OwnEnvironment(), options.environment),
                                 state->capture->write_fd(), ends.second.fd()));
  return Child(std::move(state));
}

Child::Child(std::unique_ptr<State> state) : state_(std::move(state)) {}
Child::Child(Child&&) noexcept = default;
Child& Child::operator=(Child&&) noexcept = default;
Child::~Child() = default;

StatusOr<Reply> Child::Call(std::string_view request, Duration timeout,
                            const std::stop_token& stop) {
  return Exchange(request, timeout, stop);
}

StatusOr<Reply> Child::Receive(Duration timeout, const std::stop_token& stop) {
  return Exchange(std::nullopt, timeout, stop);
}

StatusOr<Reply> Child::Exchange(std::optional<std::string_view> request, Duration timeout,
                                const std::stop_token& stop) {
  if (!alive()) return Broken("the helper process is gone");
  // It is put back only with a reply.
  std::unique_ptr<State> state = std::move(state_);
  Channel& control = state->warden->channel();
  const State::Clock::time_point start = State::Clock::now();
  std::optional<std::string> bytes;
  {
    const std::stop_callback on_stop(stop, [&] { control.HangUp(); });
    const Channel::Wait wait = [&](short events) {
      return state->Await(state->channel.fd(), events, start, timeout);
    };
    if (request) state->ForgetOutput();
    if (!request || state->channel.Send(*request, wait)) bytes = state->channel.Receive(wait);
    // A dying helper closes its channel before the warden can tell how it died.
    if (!bytes) state->Await(control.fd(), POLLIN, start, timeout);
  }
  if (stop.stop_requested()) return absl::CancelledError("stopped");
  if (bytes) {
    state->has_replied = true;
    state_ = std::move(state);
    return Reply{.bytes = *std::move(bytes)};
  }
  control.HangUp();
  ASSIGN_OR_RETURN(Exit death, state->warden->AwaitExit());
  state->capture->Drain();
  death.output = state->tail.Take();
  return Reply{.death = std::move(death)};
}

}  // namespace winnow
