#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"
#include "os/file.h"

namespace winnow {

// One end of a stream of messages between two of our own processes. A message is any bytes, of any
// size, with up to three file descriptors. Once a call has failed, the channel is of no more use.
class Channel {
 public:
  // Returns when the channel may be ready for these poll(2) events, or false to give up. Without
  // one, a call blocks.
  using Wait = std::function<bool(short events)>;

  static StatusOr<std::pair<Channel, Channel>> Pair();

  Channel() = default;
  explicit Channel(Fd socket) : socket_(std::move(socket)) {}

  // False if the other end is gone.
  bool Send(std::string_view message, const Wait& wait = {}, std::span<const int> fds = {});
  // Nothing if the other end is gone or has hung up.
  std::optional<std::string> Receive(const Wait& wait = {}, std::vector<Fd>* fds = nullptr);

  // Tells the other end that no more is coming; it can still answer. Safe from any thread.
  void HangUp() const;

  int fd() const { return socket_.get(); }

 private:
  bool Fill(std::span<char> bytes, const Wait& wait, std::vector<Fd>* fds);

  Fd socket_;
};

}  // namespace winnow
