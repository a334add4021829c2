#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "os/file.h"
#include "proto/protocol.pb.h"

namespace winnow {

// Keeps what a worker has to report until the coordinator has it on disk. docs/store.md gives the
// layout. Entries survive the death of the process; those that a crash of the machine tears or
// loses are simply redone. Thread-safe.
class Outbox {
 public:
  // Takes over what earlier runs left. `origin` names this run, and must never be used twice.
  static StatusOr<std::unique_ptr<Outbox>> Open(const Path& directory, uint64_t origin);
  ~Outbox();

  // If the disk fails, the entry is still delivered for as long as this process lives.
  void Append(const pb::Entry& entry);

  // The entries not handed out before, in deliveries of a moderate size.
  std::vector<pb::Delivery> TakeUnsent();
  // After a connection is lost: all that is unacknowledged counts as unsent.
  void Rewind();
  void Acknowledge(const pb::Receipt& receipt);
  bool empty() const;

 private:
  // One file's entries.
  struct Segment {
    std::vector<std::string> entries;
    size_t acknowledged = 0;
    size_t sent = 0;
  };
  // The origin, and the number of the segment's first entry.
  using Name = std::pair<uint64_t, uint64_t>;

  Outbox(Path directory, uint64_t origin) : directory_(std::move(directory)), open_(origin, 1) {}

  Path PathOf(const Name& name) const;
  Status Load(const Path& file);

  const Path directory_;
  mutable std::mutex mutex_;  // Guards the rest.
  std::map<Name, Segment> segments_;
  Name open_;  // The segment that is appended to.
  Fd file_;
  size_t file_bytes_ = 0;
};

}  // namespace winnow
