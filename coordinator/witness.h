#pragma once

#include <cstdint>

#include "os/file.h"

namespace winnow {

// A small file beside a database that says how far its writes had got. A log cannot tell by itself
// a write that never finished from many that were lost, since both look like its end.
//
// It is written after the log is synced, and is not synced itself: it may lag, but never leads.
class Witness {
 public:
  // Sequence numbers. All up to `latest` were acknowledged; those up to `settled` lie at least a
  // sector before the end of the log, where no torn write reaches.
  struct Marks {
    uint64_t settled = 0;
    uint64_t latest = 0;
  };

  // Zeros if there is no such file.
  static Marks Read(const Path& path);
  // The database holds all up to `sequence` outside its log.
  static StatusOr<Witness> Start(const Path& path, uint64_t sequence);

  void Wrote(uint64_t sequence, size_t bytes);

 private:
  Witness(Fd file, uint64_t sequence)
      : file_(std::move(file)), marks_{sequence, sequence}, next_settled_(sequence) {}

  bool Save() const;

  Fd file_;
  Marks marks_;
  uint64_t next_settled_;
  size_t bytes_since_ = 0;  // Since `next_settled_`.
};

}  // namespace winnow
