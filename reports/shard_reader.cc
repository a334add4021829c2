#include "reports/shard_reader.h"

#include <re2/re2.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>

#include "core/shard.h"
#include "proto/convert.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr uint32_t kMaxShards = 1'000'000;

Status Damaged() {
  return BadInput("it is damaged; copy it again, as a binary file, or run its shard again");
}

// Fewer than `size` bytes only at the end of the file.
StatusOr<std::string> ReadAt(const Path& path, uint64_t offset, size_t size) {
  ASSIGN_OR_RETURN(const Fd fd, OpenFile(path, O_RDONLY));
  std::string bytes(size, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(pread(fd.get(), bytes.data(), size, offset));
  if (count < 0) return ErrnoError("read it");
  bytes.resize(count);
  return bytes;
}

}  // namespace

ShardNumber ShardNumberOf(const pb::Job& job) {
  if (job.options().shards() == 0) return {};
  return {job.options().shard(), job.options().shards()};
}

StatusOr<ShardNumber> ReadShardNumber(const Path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    return BadInput(
        "{}", error ? error.message() : "it is not a plain file; name the shards' result files");
  }
  ASSIGN_OR_RETURN(const std::string start, ReadAt(path, 0, 64));
  if (start.empty()) return BadInput("it is empty; run its shard again");
  if (!start.starts_with(kShardMagic)) {
    return BadInput("it is not a shard result file, as `winnow export --format shard` writes");
  }
  static const RE2 line(R"(^(\d+) (\d+)/(\d+)\r?\n)", RE2::Latin1);
  uint32_t version = 0;
  ShardNumber number;
  const bool parsed = RE2::PartialMatch(start.substr(kShardMagic.size()), line, &version,
                                        &number.shard, &number.shards);
  if (parsed && version != kShardVersion) {
    return BadInput(
        "it has version {} of the format and this winnow reads version {}; merge with the winnow "
        "that wrote it",
        version, kShardVersion);
  }
  if (!parsed || number.shard < 1 || number.shard > number.shards || number.shards > kMaxShards)
    return Damaged();
  return number;
}

StatusOr<ShardReader> ShardReader::Open(const Path& path, pb::Job& job) {
  ASSIGN_OR_RETURN(const ShardNumber number, ReadShardNumber(path));
  ShardReader reader(path);
  RETURN_IF_ERROR(reader.ReadDirectory());
  job = std::move(*reader.directory_.mutable_job());
  reader.directory_.clear_job();
  if (number != ShardNumberOf(job)) return Damaged();
  RETURN_IF_ERROR(reader.Check(job));
  return reader;
}

Status ShardReader::ReadDirectory() {
  constexpr size_t kDigits = 16;
  constexpr size_t kTrailer = kDigits + kShardClosing.size();
  std::error_code error;
  size_ = std::filesystem::file_size(path_, error);
  if (error) return Broken("cannot read it: {}", error.message());
  ASSIGN_OR_RETURN(const std::string trailer,
                   ReadAt(path_, size_ - std::min<uint64_t>(size_, kTrailer), kTrailer));
  if (trailer.size() < kTrailer || !trailer.ends_with(kShardClosing)) {
    if (trailer.ends_with("end\r\n")) return Damaged();
    return BadInput("it is truncated; copy it again, or run its shard again");
  }
  pb::ShardFrame frame;
  frame.set_size(std::strtoull(trailer.c_str(), nullptr, 16));
  frame.set_offset(size_ - kTrailer - frame.size());
  ASSIGN_OR_RETURN(const std::string bytes, ReadFrame(frame));
  return directory_.ParseFromString(bytes) ? OkStatus() : Damaged();
}

// Reports trust a view's problems, indices and outcomes to be in range, and its counts to be true.
Status ShardReader::Check(const pb::Job& job) const {
  ASSIGN_OR_RETURN(const Space space, SpaceOf(job, 0));
  if (job.kind() != pb::Job::SWEEP || directory_.contests_size() != status().contests_size())
    return Damaged();
  const bool done = status().record().state() == pb::JobRecord::DONE;
  for (int at = 0; at < status().contests_size(); ++at) {
    const pb::Contest& contest = status().contests(at);
    if (std::cmp_greater_equal(contest.problem(), job.problems_size())) return Damaged();
    pb::Tally counted;
    Index least = 0;
    ASSIGN_OR_RETURN(Cursor cursor, Cursor::Seek(*this, at, 0));
    while (!cursor.done()) {
      const Index index = cursor.index();
      const bool known = std::ranges::all_of(
          cursor.result().attempts(),
          [](const pb::Attempt& attempt) { return pb::Outcome_IsValid(OutcomeOf(attempt)); });
      if (!known || index < least || index >= space.size() ||
          !InShard(index, job.options().shard(), job.options().shards())) {
        return Damaged();
      }
      least = index + 1;
      Count(cursor.result(), 1, counted);
      RETURN_IF_ERROR(cursor.Artifacts().status());
      RETURN_IF_ERROR(cursor.Next());
    }
    for (int i = 0; done && i < pb::Outcome_ARRAYSIZE; ++i) {
      const auto outcome = static_cast<pb::Outcome>(i);
      if (CountOf(counted, outcome) != CountOf(contest.tally(), outcome)) return Damaged();
    }
  }
  return OkStatus();
}

StatusOr<std::string> ShardReader::ReadFrame(const pb::ShardFrame& frame) const {
  if (frame.offset() > size_ || frame.size() > size_ - frame.offset() ||
      frame.size() > ZSTD_compressBound(kMaxShardFrameBytes)) {
    return Damaged();
  }
  ASSIGN_OR_RETURN(const std::string packed, ReadAt(path_, frame.offset(), frame.size()));
  // The codes for an unknown size and for an error are both above the limit.
  const uint64_t size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > kMaxShardFrameBytes) return Damaged();
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, packed.data(), packed.size()) != size) return Damaged();
  return bytes;
}

StatusOr<ShardReader::Cursor> ShardReader::Cursor::Seek(const ShardReader& reader, int contest,
                                                        Index from) {
  const auto& blocks = reader.directory_.contests(contest).blocks();
  Cursor cursor(reader, contest);
  if (from > 0) {
    const int after =
        std::ranges::upper_bound(blocks, from, {}, &pb::ShardDirectory::Block::first) -
        blocks.begin();
    cursor.next_block_ = std::max(after - 1, 0);
  }
  RETURN_IF_ERROR(cursor.LoadNextBlock());
  while (!cursor.done() && cursor.index() < from) RETURN_IF_ERROR(cursor.Next());
  return cursor;
}

StatusOr<std::string> ShardReader::Cursor::Artifacts() const {
  const auto& archives = block_.archives();
  const auto found =
      std::ranges::lower_bound(archives, index_, {}, &pb::ShardBlock::Archive::index);
  if (found == archives.end() || found->index() != index_) return std::string();
  return reader_->ReadFrame(found->frame());
}

Status ShardReader::Cursor::Next() {
  if (++at_ >= block_.results_size()) return LoadNextBlock();
  index_ += block_.gaps(at_);
  return OkStatus();
}

Status ShardReader::Cursor::LoadNextBlock() {
  const auto& blocks = reader_->directory_.contests(contest_).blocks();
  if (next_block_ == blocks.size()) return OkStatus();
  const pb::ShardDirectory::Block& block = blocks[next_block_++];
  ASSIGN_OR_RETURN(const std::string bytes, reader_->ReadFrame(block.frame()));
  if (!block_.ParseFromString(bytes) || block_.gaps().empty() ||
      block_.gaps_size() != block_.results_size()) {
    return Damaged();
  }
  at_ = 0;
  index_ = block.first() + block_.gaps(0);
  return OkStatus();
}

}  // namespace winnow
