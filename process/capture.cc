#include "process/capture.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace winnow {
namespace {

constexpr size_t kHelping = 64 << 10;
// Beyond what a pipe holds, so that only a writer that is still alive can reach it.
constexpr size_t kMostToDrain = 16 << 20;

std::string_view Last(size_t count, std::string_view bytes) {
  return bytes.substr(bytes.size() - std::min(count, bytes.size()));
}

std::string_view WithoutCarriageReturn(std::string_view line) {
  return line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0));
}

}  // namespace

void Tail::Append(std::string_view bytes) {
  bytes_ += Last(kBytes, bytes);
  if (bytes_.size() > 2 * kBytes) bytes_.erase(0, bytes_.size() - kBytes);
}

std::string Tail::Take() { return std::string(Last(kBytes, std::exchange(bytes_, {}))); }

void LineSplitter::Append(std::string_view bytes, const OnLine& on_line) {
  for (size_t end = bytes.find('\n'); end != bytes.npos; end = bytes.find('\n')) {
    std::string_view line = bytes.substr(0, end);
    if (!unfinished_.empty()) line = unfinished_.append(line);
    on_line(WithoutCarriageReturn(line));
    unfinished_.clear();
    bytes.remove_prefix(end + 1);
  }
  unfinished_ += bytes;
  if (unfinished_.size() <= kLongestLine) return;
  on_line(unfinished_);
  unfinished_.erase(0, unfinished_.size() - kOverlap);
}

void LineSplitter::Finish(const OnLine& on_line) {
  if (!unfinished_.empty()) on_line(WithoutCarriageReturn(unfinished_));
  unfinished_.clear();
}

StatusOr<Capture> Capture::Open(Tail& tail, const LineSplitter::OnLine& on_line) {
  ASSIGN_OR_RETURN(Pipe pipe, Pipe::Open());
  if (fcntl(pipe.read.get(), F_SETFL, O_NONBLOCK) != 0) return ErrnoError("set up a pipe");
  return Capture(std::move(pipe), tail, on_line);
}

bool Capture::Read() {
  char buffer[kHelping];
  const ssize_t size = TEMP_FAILURE_RETRY(read(read_fd(), buffer, sizeof buffer));
  if (size <= 0) return false;
  const std::string_view bytes(buffer, size);
  tail_->Append(bytes);
  if (*on_line_) lines_.Append(bytes, *on_line_);
  return true;
}

void Capture::Drain() {
  for (size_t taken = 0; taken < kMostToDrain && Read();) taken += kHelping;
  if (*on_line_) lines_.Finish(*on_line_);
}

}  // namespace winnow
