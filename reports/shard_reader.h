#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/units.h"
#include "os/file.h"
#include "reports/shard.pb.h"

namespace winnow {

// Around the frames: a first line of this, the version and " I/N"; and at the end, the directory's
// size in 16 hexadecimal digits and the closing line.
inline constexpr std::string_view kShardMagic = "winnow shard file v";
inline constexpr uint32_t kShardVersion = 1;
inline constexpr std::string_view kShardClosing = " end\n";
inline constexpr uint64_t kMaxShardFrameBytes = 512 << 20;

struct ShardNumber {
  uint32_t shard = 1;
  uint32_t shards = 1;

  bool operator==(const ShardNumber&) const = default;
};

// A whole job is shard 1 of 1.
ShardNumber ShardNumberOf(const pb::Job& job);

// From the file's first line, which even a file that was cut short has.
StatusOr<ShardNumber> ReadShardNumber(const Path& path);

// One shard result file. It holds no descriptor between calls, so thousands can be open at once.
// Errors do not name the file.
class ShardReader {
 public:
  // The results of one contest by ascending index, with one block in memory at a time.
  class Cursor {
   public:
    // At the first result whose index is `from` or more.
    static StatusOr<Cursor> Seek(const ShardReader& reader, int contest, Index from);

    bool done() const { return at_ >= block_.results_size(); }
    Index index() const { return index_; }
    pb::Result& result() { return *block_.mutable_results(at_); }
    // Empty if the result has none.
    StatusOr<std::string> Artifacts() const;
    Status Next();

   private:
    Cursor(const ShardReader& reader, int contest) : reader_(&reader), contest_(contest) {}
    Status LoadNextBlock();

    const ShardReader* reader_;
    int contest_;
    int next_block_ = 0;
    pb::ShardBlock block_;
    int at_ = 0;
    Index index_ = 0;
  };

  // Reads the whole file to check it, and leaves its job in `job`, which shards share.
  static StatusOr<ShardReader> Open(const Path& path, pb::Job& job);

  const Path& path() const { return path_; }
  const pb::JobStatus& status() const { return directory_.status(); }

 private:
  explicit ShardReader(Path path) : path_(std::move(path)) {}

  Status ReadDirectory();
  Status Check(const pb::Job& job) const;
  StatusOr<std::string> ReadFrame(const pb::ShardFrame& frame) const;

  Path path_;
  uint64_t size_ = 0;
  pb::ShardDirectory directory_;  // Without the job.
};

}  // namespace winnow
