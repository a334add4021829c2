#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "core/status.h"
#include "process/spawn.h"

namespace winnow {

// Keeps the end of however much it is given.
class Tail {
 public:
  static constexpr size_t kBytes = 8 << 10;

  void Append(std::string_view bytes);
  // Leaves it empty.
  std::string Take();

 private:
  std::string bytes_;
};

// Cuts a stream into lines, in bounded memory.
class LineSplitter {
 public:
  using OnLine = std::function<void(std::string_view line)>;

  // A longer line comes in pieces, each of which starts with the end of the one before.
  static constexpr size_t kLongestLine = 1 << 20;
  static constexpr size_t kOverlap = 4 << 10;

  void Append(std::string_view bytes, const OnLine& on_line);
  // Hands over a last line that has no end.
  void Finish(const OnLine& on_line);

 private:
  std::string unfinished_;
};

// A pipe that processes print into. The writing end stays open here, so the reader never waits for
// an end of file, which a process that will not die could withhold.
class Capture {
 public:
  // `tail` and `on_line`, which may be empty, outlive the capture.
  static StatusOr<Capture> Open(Tail& tail, const LineSplitter::OnLine& on_line);

  int read_fd() const { return pipe_.read.get(); }
  int write_fd() const { return pipe_.write.get(); }

  // Takes one helping of what is waiting. False if nothing was.
  bool Read();
  // Takes all that is waiting, and ends the last line.
  void Drain();

 private:
  Capture(Pipe pipe, Tail& tail, const LineSplitter::OnLine& on_line)
      : pipe_(std::move(pipe)), tail_(&tail), on_line_(&on_line) {}

  Pipe pipe_;
  Tail* tail_;
  const LineSplitter::OnLine* on_line_;
  LineSplitter lines_;
};

}  // namespace winnow
