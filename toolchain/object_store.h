#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "core/status.h"
#include "os/file.h"
#include "toolchain/manifest.pb.h"

namespace winnow {

// What a job's thread brings when it asks for its tools.
struct ToolRequest {
  // Returns a blob, whose digest it has checked. Several threads call it at once.
  std::function<StatusOr<std::string>(const std::string& digest)> fetch;
  // Told before waiting for another job to end.
  std::function<void(const Status& why)> waiting = [](const Status&) {};
  std::stop_token stop;
};

// The files of tool directories, each kept once by its contents, within a bound on their total
// size. Room is made by removing those that were used longest ago. Thread-safe.
//
// A file is whole when it has its size and a fixed date. One that was cut off, or that a job has
// written to, has not; then those of its chunks that are still right are kept.
class ObjectStore {
 public:
  // Whatever the directory holds counts toward the bound. It exists, and is this store's alone.
  ObjectStore(Path directory, uint64_t most_bytes);

  // Makes room for the manifest's files, which then stay until Unpin. It waits while the room is
  // pinned by others.
  Status Pin(const pb::Manifest& manifest, const ToolRequest& request);
  void Unpin(const pb::Manifest& manifest);

  // Fetches what is missing of a pinned file, and returns where it is.
  StatusOr<Path> Complete(const pb::Manifest::Entry& file, const ToolRequest& request);

 private:
  struct Object {
    uint64_t bytes = 0;
    int pins = 0;
    int64_t used = 0;  // Higher is later.
    bool filling = false;
  };

  void EvictDownTo(uint64_t bytes);

  const Path directory_;
  const uint64_t most_bytes_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable_any changed_;
  std::map<std::string, Object> objects_;
  int64_t clock_ = 0;
};

}  // namespace winnow
